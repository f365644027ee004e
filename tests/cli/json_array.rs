//! Rows as one JSON array.

use crate::sandbox::{Sandbox, as_powershell_saves, assert_has};

const ROWS: &str = "{\"id\":1,\"note\":\"a,]}\\\\\"}\n{\"id\":2,\"note\":\"\\\"[\"}\n";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.table("t.json", "id:INT64 note:STRING");
    sandbox
}

#[test]
fn an_array_is_read_however_it_is_laid_out() {
    let sandbox = sandbox();
    let rows: serde_json::Value =
        ROWS.lines().map(|line| line.parse::<serde_json::Value>().unwrap()).collect();
    let pretty = format!("\n{rows:#}\n\n");
    for content in
        [rows.to_string().into_bytes(), pretty.clone().into_bytes(), as_powershell_saves(&pretty)]
    {
        sandbox.write("a.json", content).assert_same_rows("a.json", ROWS);
        assert_eq!(sandbox.inferred("a.json"), "id:INT64 note:STRING");
    }
    sandbox.write("a.json", " [ ] ").assert_same_rows("a.json", "");
}

#[test]
fn a_bad_element_costs_only_itself_and_is_named_by_its_line() {
    let sandbox = sandbox();
    sandbox.write("a.json", "[{\"id\": 1},\n 7,\n {\"id\":\n  tru}, {\"id\": 2}\n]");
    assert_has(&sandbox.run("encode t.json a.json --rejects bad", 1).err, &["checked 2 rows"]);
    assert_eq!(sandbox.rejects(), [(2, "7".to_owned()), (3, "{\"id\":\n  tru}".to_owned())]);
}

#[test]
fn an_array_that_is_cut_short_or_followed_by_more_is_an_error() {
    let sandbox = sandbox();
    for (content, words) in [
        ("[{\"id\": 1},\n{\"id\": 2}", "a.json:2: the file ends before its array does"),
        ("[{\"id\": 1},\n{\"note\": \"x}]", "a.json:2: the file ends before its array does"),
        ("[{\"id\": 1}]\n\n[{\"id\": 2}]", "a.json:3: more text follows the end of the array"),
    ] {
        sandbox.write("a.json", content);
        assert_has(
            &sandbox.run("encode t.json a.json --rejects bad --out payload", 1).err,
            &[words],
        );
        assert!(!sandbox.has("payload"));
    }
}
