//! The plan as SQL. What destroys data, or is no part of the plan, is commented out.

use crate::diagnostic::printable;
use crate::review::{CHANGES_PER_WINDOW, Need, Review, Risk, Step};

impl Review<'_> {
    /// The report as SQL. A `dataset`, as `project.dataset`, qualifies the tables that are not live ones.
    pub fn sql(&self, dataset: Option<&str>) -> String {
        let mut text = String::new();
        for table in self.plan(dataset) {
            let mut statements = 0;
            for step in &table.steps {
                let body = statement_or_comment(step);
                if !body.starts_with("--") {
                    if statements > 0 && statements % CHANGES_PER_WINDOW == 0 {
                        text += "-- Wait ten seconds here: a table takes five changes in that time.\n\n";
                    }
                    statements += 1;
                }
                for change in &step.changes {
                    text += &comment(&format!(
                        "{}: {} [{}]",
                        change.subject(),
                        change.detail,
                        change.rule.id
                    ));
                }
                text += &(body + "\n");
            }
        }
        text
    }
}

fn comment(text: &str) -> String {
    format!("-- {}\n", printable(text))
}

fn statement_or_comment(step: &Step<'_, '_>) -> String {
    let commented =
        |reason: &str, sql: &str| comment(reason) + &sql.lines().map(comment).collect::<String>();
    let change = step.changes[0];
    match (&step.sql, step.need) {
        (Some(sql), Need::Nothing) => {
            commented("The live table keeps it. This would clear it:", sql)
        }
        (Some(sql), _) if change.rule.risk == Risk::DeletesData => {
            commented("This destroys data, so it is commented out:", sql)
        }
        (Some(sql), _) => format!("{sql}\n"),
        (None, Need::Nothing) => comment("The live table keeps it."),
        (None, Need::ByHand) => {
            comment(&format!("No statement is given for this. {}", change.rule.advice))
        }
        (None, _) => comment("No statement is given for this; `bqschema apply` does it."),
    }
}
