use expect_test::expect;

use crate::DecimalMark::{Comma, Point};
use crate::number::Number;
use crate::thresholds::choose_thresholds;
use crate::*;

const BOXES: &str = "\
Mass (kg),Wrapping,Lane
0.5,paper,letter
2.25,Card board,parcel
12,,parcel
,film,parcel
";

fn read_source(bytes: impl AsRef<[u8]>) -> Result<TableSource, TableError> {
    TableSource::from_reader(bytes.as_ref(), "utf-8", None)
}

fn build_options() -> ImportOptions {
    ImportOptions { target: "Lane".into(), ..ImportOptions::default() }
}

fn import_task(bytes: impl AsRef<[u8]>) -> String {
    import_table(&read_source(bytes).unwrap(), &build_options()).unwrap().task
}

fn get_import_error(bytes: impl AsRef<[u8]>) -> String {
    read_source(bytes)
        .and_then(|source| import_table(&source, &build_options()))
        .unwrap_err()
        .to_string()
}

fn list_examples(task: &str) -> Vec<&str> {
    task.lines().filter(|line| line.starts_with("#pos")).collect()
}

#[test]
fn a_table_becomes_a_task() {
    expect![[r#"
        % Imported from a table. Keep the end marker, and the `% column` comments: new rows are read by them.
        %! options: -ml=3 --max-rule-length=4 -nc --timeout=8

        % column {"name":"Lane","role":"target","predicate":"lane","classes":["letter","parcel"]}
        % A row has the first class that a rule predicts, and the last class if no rule fires.
        lane(letter) :- predict(letter).
        lane(parcel) :- not predict(letter).
        #modeh(predict(const(lane_class))).
        #constant(lane_class, letter).

        % column {"name":"Mass (kg)","role":"number","predicate":"mass_kg","decimals":2}
        % Scale: values and thresholds are multiplied by 100.
        mass_kg_below(T) :- mass_kg(V), mass_kg_threshold(T), V < T.
        #modeb(1, mass_kg_below(const(mass_kg_threshold)), (positive)).
        mass_kg_at_least(T) :- mass_kg(V), mass_kg_threshold(T), V >= T.
        #modeb(1, mass_kg_at_least(const(mass_kg_threshold)), (positive)).
        #constant(mass_kg_threshold, 100). #constant(mass_kg_threshold, 500).
        mass_kg_threshold(100). mass_kg_threshold(500).

        % column {"name":"Wrapping","role":"text","predicate":"wrapping"}
        #modeb(wrapping(const(wrapping_value))).
        #constant(wrapping_value, "Card board"). #constant(wrapping_value, film). #constant(wrapping_value, paper).

        % One example for each row: its id and penalty, its class, the other classes, and its cells.
        #pos(row_1@25, {lane(letter)}, {lane(parcel)}, { mass_kg(50). wrapping(paper). }).
        #pos(row_2@25, {lane(parcel)}, {lane(letter)}, { mass_kg(225). wrapping("Card board"). }).
        #pos(row_3@25, {lane(parcel)}, {lane(letter)}, { mass_kg(1200). }).
        #pos(row_4@25, {lane(parcel)}, {lane(letter)}, { wrapping(film). }).
        % End of the imported task.
    "#]]
    .assert_eq(&import_task(BOXES));
}

#[test]
fn ordinary_variations_give_the_same_task() {
    let variations = [
        BOXES.replace('\n', "\r\n"),
        BOXES.replace('\n', "\r"),
        BOXES.replace(',', "\t"),
        BOXES.replace(',', " , "),
        BOXES.replace(',', ";").replace('.', ","),
        BOXES.replace('\n', ",,\n"),
        format!("{BOXES}\n,,\n"),
        BOXES.replace("0.5", "\"0,50\"").replace("2.25", "\"2,25\""),
        BOXES.replace("0.5", "5E-01").replace(",film", "N/A,film"),
        BOXES.trim_end().to_owned(),
        format!("\u{feff}{BOXES}"),
        format!("Lane,,\nExported on 3 May, by night\n\n{BOXES}"),
        format!("sep=;\n{}", BOXES.replace(',', ";")),
        format!("{BOXES}Mass (kg),Wrapping,Lane\n"),
    ];
    for variation in variations {
        assert_eq!(import_task(&variation), import_task(BOXES), "{variation:?}");
    }
    let utf16 = format!("\u{feff}{BOXES}");
    assert_eq!(
        import_task(utf16.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()),
        import_task(BOXES)
    );
}

#[test]
fn ambiguous_or_malformed_input_is_reported_with_its_line() {
    let cases: [(&[u8], &str); 10] = [
        (b"a;Lane\n7;x\n\n1.250;y\n", "line 4: `1.250` in column `a` may be a decimal"),
        (b"a;Lane\n1,5;x\n2.5;y\n", "line 3: column `a` has a decimal comma, and `2.5`"),
        (b"a,Lane\n1,x\n2,5,y\n", "line 3: the header on line 1 has 2 cells and this row has 3"),
        (b"a,b,Lane\n1,2,x\n2,y\n", "line 3: the header on line 1 has 3 cells and this row has 2"),
        (b"a,Lane\n1,x\n2,\"y\n3,x\n", "line 3: a quote opens"),
        (
            b"a,Lane\n1,x\n2,x\n3,y\n4,y\n5o,y\n",
            "line 6: column `a` holds numbers, and `5o` is none",
        ),
        (b"a,Lane\n1,x\n2,caf\xe9\n", "line 3: this is not UTF-8"),
        (b"a,Lame\n1,x\n", "line 1: the header has no column `Lane`; it starts `a`, `Lame`"),
        (b"a,Lane\n1,x\n", "a target needs from 2 to 100 classes, and `Lane` has 1"),
        (b"\n\n", "the table is empty"),
    ];
    for (table, message) in cases {
        assert!(get_import_error(table).starts_with(message), "{}", get_import_error(table));
    }
}

#[test]
fn common_number_formats_parse_exactly() {
    let parse_scaled = |text, mark| Number::from_text(text, mark).map(|number| number.to_scaled(2));
    for text in
        ["-1234.5", "-1,234.50", "−1 234.5", "($1,234.50)", "-$1'234.5", "-1.2345e+3", "1234.5-"]
    {
        assert_eq!(parse_scaled(text, Point), Some(-123_450), "{text}");
    }
    assert_eq!(parse_scaled("1.234,5 €", Comma), Some(123_450));
    assert_eq!(parse_scaled("29%", Point), Some(29));
    assert_eq!(parse_scaled("-0.001", Point), Some(-1));
    assert_eq!(parse_scaled("1e300", Point), Some(i32::MAX));
    for text in ["", ".", "1,5", "0,125", "1.2.3", "2024-05-01", "12:30", "e5", "1e", "inf"] {
        assert_eq!(parse_scaled(text, Point), None, "{text}");
    }
}

#[test]
fn thresholds_lie_in_the_gaps() {
    assert_eq!(choose_thresholds(vec![19, 3, 3, 4, 31], 8), [4, 10, 25]);
    assert_eq!(choose_thresholds(vec![-4, -3], 8), [-3]);
    assert_eq!(choose_thresholds(vec![1, 2, 40, 41, 42, 43, 44, 90], 2), [20, 70]);
    assert_eq!(choose_thresholds(vec![-i32::MAX, i32::MAX], 2), [0]);
}

#[test]
fn names_and_cells_become_distinct_terms_and_stay_text() {
    let table = "id,not,Größe,grosse,2nd,Lane\n\
        A 1,Red,1,5000000000,\"x\"\"). #pos({}, {}). %\",not\n\
        a-1,red,2,7000000001,\"two\nlines\u{1b}\\\",007\n";
    let text = import_task(table);
    assert_eq!(
        list_examples(&text),
        [
            r#"#pos(a_1@50, {lane("not")}, {lane("007")}, { not_2("Red"). grosse(1). grosse_2(500000000). column_2nd("x\"). #pos({}, {}). %"). })."#,
            r#"#pos(a_1_2@50, {lane("007")}, {lane("not")}, { not_2(red). grosse(2). grosse_2(700000000). column_2nd("two\nlines␛\\"). })."#,
        ]
    );
    assert_eq!(las_task::from_text(&text).unwrap().examples.len(), 2);
}

#[test]
fn options_choose_ids_penalties_columns_and_the_default() {
    let source =
        read_source("key,w,zip,junk,Lane\nk1,3,10,1,x\nk2,,20,2,y\nk3,1,20,3,y\nk4,1,1,1,\n")
            .unwrap();
    let options = ImportOptions {
        id: Some("key".into()),
        penalty_column: Some("W".into()),
        penalty: Some(7),
        ignored_columns: vec!["junk".into()],
        text_columns: vec!["zip".into()],
        default_class: Some("x".into()),
        ..build_options()
    };
    let ImportResult { task, notes, .. } = import_table(&source, &options).unwrap();
    assert_eq!(
        list_examples(&task)[..2],
        [
            "#pos(k1@3, {lane(x)}, {lane(y)}, { zip(10). }).",
            "#pos(k2@7, {lane(y)}, {lane(x)}, { zip(20). }).",
        ]
    );
    assert!(
        task.contains("lane(x) :- not predict(y).") && task.contains("#constant(zip_value, 20).")
    );
    assert_eq!(notes, ["rows without a `Lane` are left out: 1, from line 5"]);
}

#[test]
fn new_rows_get_the_scale_and_names_of_the_task() {
    let schema = Schema::from_comments([&*import_task(BOXES)]).unwrap().unwrap();
    let rows = schema.rows(&read_source("note;wrapping;mass kg\nx;Foil;0,999\n").unwrap()).unwrap();
    assert_eq!((rows[0].line, &*rows[0].context), (2, "mass_kg(99). wrapping(\"Foil\"). "));
    let error = schema.rows(&read_source("Wrapping,Lane\nfilm,letter\n").unwrap()).unwrap_err();
    assert!(error.message.contains("no column `Mass (kg)`"), "{error}");
}

#[test]
fn likely_misinterpretations_produce_a_note() {
    let source = read_source("mass,Lane\n2 kg,café\n3 kg,Cafe\u{301}.\n2 kg,x\n").unwrap();
    assert_eq!(
        import_table(&source, &build_options()).unwrap().notes,
        [
            "`Cafe\u{301}.` and `café` are different values of `Lane`",
            "column `mass` is read as text, for `2 kg` on line 2",
        ]
    );
}
