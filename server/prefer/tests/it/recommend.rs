use fastrand::Rng;
use itertools::Itertools;
use las_clingo::CancellationToken;
use las_prefer::{Error, Picture, Recommendation};

use crate::{PICNIC, parse_rules, parse_task};

fn recommend_configurations(text: &str, extra_rules: &str) -> Result<Vec<Recommendation>, Error> {
    las_prefer::recommend_configurations(
        &parse_task(text),
        &parse_rules(extra_rules),
        None,
        &CancellationToken::default(),
    )
}

#[test]
fn lists_the_configurations_in_order_of_utility() {
    let atoms = ["drink(tea)", "pack(soup)", "pack(ice)", "pack(cake)"];
    for seed in 0..20 {
        let mut rng = Rng::with_seed(seed);
        let weights = atoms.map(|atom| (atom, rng.i64(-9..10)));
        let weak =
            weights.iter().map(|(atom, weight)| format!(":~ {atom}. [{weight}@1,{atom}]")).join("");
        let found =
            recommend_configurations(&format!("{PICNIC}%! options: --best=20\n"), &weak).unwrap();
        assert_eq!(found.iter().map(|it| &it.configuration.atoms).unique().count(), 12);
        assert!(found.is_sorted_by_key(|it| -it.utility));
        for Recommendation { configuration, utility, shares, .. } in found {
            let active =
                weights.iter().filter(|(atom, _)| configuration.atoms.contains(&atom.to_string()));
            assert_eq!(utility, -active.map(|(_, weight)| weight).sum::<i64>());
            assert_eq!(utility, shares.iter().map(|share| share.utility).sum::<i64>());
        }
    }
}

#[test]
fn a_higher_level_comes_first() {
    let best = recommend_configurations(PICNIC, ":~ pack(ice). [-1@2] :~ pack(soup). [-9@1]")
        .unwrap()
        .remove(0);
    assert!(best.configuration.atoms.contains(&"pack(ice)".into()));
    assert_eq!(best.levels.iter().map(|it| (it.level, it.utility)).collect_vec(), [(2, 1), (1, 0)]);
}

#[test]
fn draws_a_picture_in_a_fixed_bounding_box() {
    let text = r##"1 { at(1..3) } 1. :~ at(X). [X@1] draw(X,2,"#") :- at(X). draw(2,1,b).
        #show at/1. #show draw/3. #show left : at(1)."##;
    let best = recommend_configurations(text, "").unwrap().remove(0).configuration;
    let rows = [["", "b", ""], ["#", "", ""]].map(|row| row.map(String::from).to_vec());
    assert_eq!(best.picture, Some(Picture(rows.to_vec())));
    assert_eq!((best.atoms, best.notes), (vec!["at(1)".into()], vec!["left".into()]));
}

#[test]
fn reports_the_cause_of_an_infeasible_background() {
    for (text, cause) in [
        ("{ a; b }.\n:- b.\n:- not a.\n:- a.", "the nearest breaks `:- "),
        ("a. b.\n1 { a; b } 1.", "(line 2)"),
        ("a :- not a.", "even without their constraints"),
    ] {
        let Err(Error::Infeasible(found)) = recommend_configurations(text, "") else {
            panic!("{text}")
        };
        assert!(found.message.contains(cause), "{}", found.message);
    }
}
