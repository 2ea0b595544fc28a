use std::ops::ControlFlow;

use super::*;

mod stable_models;

fn list_answer_sets(program: &str) -> Vec<String> {
    let mut control = Control::from_program(&["--models=0"], program).unwrap();
    let mut found = Vec::new();
    let result = control.for_each_model(&CancellationToken::default(), &[], |model| {
        let mut atoms = model.list_shown_symbols();
        atoms.sort();
        found.push(atoms.iter().map(Symbol::to_string).collect::<Vec<_>>().join(" "));
        ControlFlow::Continue(())
    });
    assert_ne!(result.unwrap(), SolveResult::Unknown);
    found.sort();
    found
}

#[test]
fn lists_answer_sets() {
    assert_eq!(list_answer_sets("1 { p(1); -q(\"é\") } 1."), ["-q(\"é\")", "p(1)"]);
}

#[test]
fn keeps_every_answer_set_of_a_disjunction_with_a_positive_loop() {
    assert_eq!(list_answer_sets("a; na. x; y; z; b; c :- a. a :- b. a :- c.").len(), 6);
}

#[test]
fn errors_are_located() {
    let error = Control::from_program(&[], "a.\np(X) :- not q(X).").err().unwrap();
    assert!(error.message.contains("<block>:2:1") && error.message.contains("unsafe"), "{error}");
}

#[test]
fn names_are_interned() {
    let name = Identifier::new("f");
    let constant = Symbol::function(name, &[], false);
    let term = Symbol::function(name, &[Symbol::from_number(-2), constant], true);
    assert_eq!(term.to_string(), "-f(-2,f)");
    assert_eq!((term.name(), constant.name()), (Some(name), Some(name)));
    assert_eq!(ground_program("-f(-2,f).").unwrap().atoms[0].symbol, term);
}

#[test]
fn a_core_contains_only_assumptions() {
    let mut control = Control::new(&[]).unwrap();
    let [a, b, c] = control
        .with_backend(|backend| {
            let atoms = [(); 3].map(|()| backend.add_free_atom());
            backend.add_rule(&[], &atoms[..2]);
            atoms
        })
        .unwrap();
    let cancel = CancellationToken::default();
    let result = control.find_first_model(&cancel, &[a, b, c], |_| ()).unwrap();
    assert_eq!(result, Err(SolveResult::Unsatisfiable { core: vec![a, b] }));
    assert_eq!(
        control.find_first_model(&cancel, &[a], |model| model.is_true(b)).unwrap(),
        Ok(false)
    );
}

#[test]
fn cancellation_interrupts_a_solve_call_through_a_child_token() {
    let pigeonhole_program = "{ in(P,1..14) } = 1 :- P = 1..15. :- in(P,H), in(Q,H), P < Q.";
    let mut control = Control::from_program(&[], pigeonhole_program).unwrap();
    let cancel = CancellationToken::default();
    let child = cancel.create_child();
    let solver = std::thread::spawn(move || control.find_first_model(&child, &[], |_| ()).unwrap());
    std::thread::sleep(std::time::Duration::from_millis(20));
    cancel.cancel();
    assert_eq!(solver.join().unwrap(), Err(SolveResult::Unknown));
}

#[test]
fn collects_ground_rules() {
    let program = ground_program("q(1). { p(X) } :- q(X). #external e. :- 2 { p(1); e }.").unwrap();
    assert_eq!(program.atoms.iter().filter(|atom| atom.is_fact).count(), 1);
    assert_eq!(program.externals.len(), 1);
    assert!(program.rules.iter().any(|rule| rule.is_choice));
}

#[test]
fn concurrent_interning_returns_the_correct_symbols() {
    std::thread::scope(|scope| {
        for thread in 0..4 {
            scope.spawn(move || {
                for number in 0..20_000 {
                    let name = format!("t{thread}n{number}");
                    let text = Symbol::from_string(&name).unwrap();
                    let symbol = Symbol::function(Identifier::new(&name), &[text], false);
                    assert_eq!(symbol.to_string(), format!("{name}(\"{name}\")"));
                }
            });
        }
    });
}

#[test]
fn a_late_interrupt_does_not_end_the_next_solve_call() {
    let mut control = Control::from_program(&[], "{ a }.").unwrap();
    for _ in 0..2 {
        assert_eq!(
            control.find_first_model(&CancellationToken::default(), &[], |_| ()).unwrap(),
            Ok(())
        );
        // SAFETY: the control is live.
        unsafe { clingo_sys::clingo_control_interrupt(control.raw) };
    }
}

#[test]
fn a_sum_may_have_any_bound_and_weights_of_zero() {
    for (bound, expected) in [(-5_000_000_000, true), (-1, true), (0, true), (2, true), (3, false)]
    {
        let mut control = Control::new(&[]).unwrap();
        let build = |backend: &mut Backend| {
            let [a, b, sum] =
                [backend.add_free_atom(), backend.add_free_atom(), backend.add_atom()];
            backend.add_weight_rule_i64(sum, bound, &[(a, 0), (b, 2)]);
            [a, b, sum]
        };
        let [a, b, sum] = control.with_backend(build).unwrap();
        let found = control
            .find_first_model(&CancellationToken::default(), &[a, b], |model| model.is_true(sum));
        assert_eq!(found.unwrap(), Ok(expected), "{bound}");
    }
}
