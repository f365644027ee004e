//! Makes every change to a table show in the pull request. Review it with `cargo insta review`.

#[test]
fn students_are_as_reviewed() {
    insta::assert_snapshot!(bqschema::show("../../misc/schemas/students.json").unwrap());
}
