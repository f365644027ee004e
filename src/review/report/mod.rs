//! Prints a review for a terminal, a program, a pull request or a SQL console.

mod settings;
mod sql;

use annotate_snippets::renderer::{AnsiColor, Style};
use serde::Serialize;

use super::{Change, Deploy, Review, Risk};
use crate::diagnostic::printable;
use crate::schema::{Column, Type};

/// The ways to print a [`Review`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReportFormat {
    /// For people, with ANSI colours.
    #[default]
    Text,
    /// For programs.
    Json,
    /// For a pull request comment.
    Markdown,
    /// Annotations for GitHub Actions.
    Github,
    /// The statements for what DDL can do; those that destroy data are commented out.
    Sql,
    /// An `[[approve]]` block for each change that blocks, with its reason left empty.
    Approvals,
}

impl Review<'_> {
    /// The report. Without changes it is empty, except as JSON or Markdown.
    pub fn report(&self, format: ReportFormat) -> String {
        match format {
            ReportFormat::Text => self.changes.iter().map(text).collect(),
            ReportFormat::Json => json(self),
            ReportFormat::Markdown => markdown(self),
            ReportFormat::Github => self.changes.iter().map(annotation).collect(),
            ReportFormat::Sql => self.sql(None),
            ReportFormat::Approvals => self
                .changes
                .iter()
                .filter(|change| change.blocks())
                .map(settings::approval)
                .collect(),
        }
    }

    /// One sentence on the outcome.
    pub fn summary(&self) -> String {
        let changes = if self.changes.len() == 1 {
            "1 change".to_owned()
        } else {
            format!("{} changes", self.changes.len())
        };
        match self.changes.iter().filter(|change| change.blocks()).count() {
            0 if self.changes.is_empty() => "No changes.".to_owned(),
            0 => format!("{changes}, none blocking."),
            blocking => format!("{changes}, {blocking} blocking and not approved."),
        }
    }
}

impl Change<'_> {
    fn subject(&self) -> String {
        self.column.as_ref().map_or(self.table.to_owned(), |path| format!("{}.{path}", self.table))
    }

    fn effects(&self) -> [&'static str; 3] {
        let word = |holds, good| if holds { good } else { "break" };
        [
            word(self.rule.old_writers_work, "work"),
            word(self.rust_compiles, "compile"),
            self.rule.deploy.steps(),
        ]
    }

    fn hint(&self) -> Option<String> {
        let is_inexact =
            |(old, new): (&Column, &Column)| old.kind != new.kind && new.kind == Type::Float64;
        if let Some(other) = self.rename {
            let direction = if self.is_removal() { "to" } else { "from" };
            Some(format!(
                "this may be a rename {direction} `{other}`; a drop and an add do not carry the data over"
            ))
        } else if self.is_left_out {
            let clearing = match self.ddl {
                Some(_) => "the SQL report has the statement that clears it",
                None if self.rule.risk == Risk::ExposesData => {
                    r#"`"policyTags": {"names": []}` clears a tag"#
                }
                None => "clear it by hand if it should go",
            };
            Some(format!("the live table keeps what a file does not mention; {clearing}"))
        } else if self.rule.ddl.is_some()
            && self.columns.old.zip(self.columns.new).is_some_and(is_inexact)
        {
            Some("a FLOAT64 keeps about 15 digits, so stored values may lose precision".to_owned())
        } else {
            None
        }
    }

    /// The lines that follow the heading, each with its label.
    fn notes(&self) -> impl Iterator<Item = (&'static str, String)> {
        let [writers, rust, deploy] = self.effects();
        let rust =
            if self.rust_compiles { String::new() } else { format!("Rust callers {rust}; ") };
        let effects = format!("old writers {writers}; {rust}deploy: {deploy}");
        let advice = self.rule.needs_approval().then(|| self.rule.advice.to_owned());
        let notes = [
            ("note", Some(effects)),
            ("hint", self.hint()),
            ("help", advice),
            ("approved", self.approved.clone()),
        ];
        notes.into_iter().filter_map(|(label, text)| Some((label, text?)))
    }
}

fn text(change: &Change<'_>) -> String {
    let colour = match change.needs_approval() {
        _ if change.blocks() => AnsiColor::BrightRed,
        true => AnsiColor::Yellow,
        false => AnsiColor::BrightGreen,
    };
    let (verdict, bold) = (colour.on_default().bold(), Style::new().bold());
    let heading = format!("{}: {}", change.subject(), change.detail);
    let (apply, rule) = (change.rule.apply.name(), change.rule.id);
    let mut text =
        format!("{verdict}{apply}[{rule}]{verdict:#} {bold}{}{bold:#}\n", printable(&heading));
    if let Some(at) = change.location() {
        text +=
            &format!("  --> {}:{}:{}\n", printable(&at.path.to_string_lossy()), at.line, at.column);
    }
    text.extend(change.notes().map(|(label, note)| format!("  = {label}: {}\n", printable(&note))));
    text.extend(settings::rename(change).iter().map(|line| format!("      {line}\n")));
    text + "\n"
}

fn json(review: &Review<'_>) -> String {
    #[derive(Serialize)]
    struct Report<'a> {
        passes: bool,
        changes: Vec<Row<'a>>,
    }
    #[derive(Serialize)]
    struct Row<'a> {
        table: &'a str,
        column: Option<&'a str>,
        rule: &'a str,
        apply: &'a str,
        detail: &'a str,
        old_writers_work: bool,
        rust_compiles: bool,
        deploy: Deploy,
        advice: &'a str,
        hint: Option<String>,
        approved: Option<&'a str>,
        file: Option<String>,
        line: Option<usize>,
    }
    let rows =
        review.changes.iter().map(|change| (change, change.location())).map(|(change, at)| Row {
            table: change.table,
            column: change.column.as_deref(),
            rule: change.rule.id,
            apply: change.rule.apply.name(),
            detail: &change.detail,
            old_writers_work: change.rule.old_writers_work,
            rust_compiles: change.rust_compiles,
            deploy: change.rule.deploy,
            advice: change.rule.advice,
            hint: change.hint(),
            approved: change.approved.as_deref(),
            file: at.as_ref().map(|at| at.path.to_string_lossy().into_owned()),
            line: at.map(|at| at.line),
        });
    let report = Report { passes: review.passes(), changes: rows.collect() };
    serde_json::to_string_pretty(&report).expect("a report is plain data") + "\n"
}

/// In a code span, text can neither format, link nor mention anyone.
fn code(text: &str) -> String {
    let text = printable(text).replace('|', "\\|");
    match text.split(|c| c != '`').map(str::len).max().unwrap_or(0) {
        0 => format!("`{text}`"),
        longest => format!("{0} {text} {0}", "`".repeat(longest + 1)),
    }
}

fn markdown(review: &Review<'_>) -> String {
    let mut text = format!("### Schema review\n\n{}\n", review.summary());
    if !review.changes.is_empty() {
        text += "\n| Where | Change | Rule | Live table | Old writers | Rust callers | Deploy | Notes |\n";
        text += "|---|---|---|---|---|---|---|---|\n";
    }
    for change in &review.changes {
        let apply = change.rule.apply.name();
        let apply = if change.blocks() { format!("**{apply}**") } else { apply.to_owned() };
        let notes = [
            change.rename.map(|other| format!("May be a rename; see {}.", code(other))),
            change.blocks().then(|| change.rule.advice.to_owned()),
            change.approved.as_ref().map(|reason| format!("Approved: {}", code(reason))),
        ];
        let notes = notes.into_iter().flatten().collect::<Vec<_>>().join(" ");
        let (subject, detail, rule) =
            (code(&change.subject()), code(&change.detail), change.rule.id);
        text += &format!(
            "| {subject} | {detail} | {rule} | {apply} | {} | {notes} |\n",
            change.effects().join(" | ")
        );
    }
    text
}

fn annotation(change: &Change<'_>) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let level = match change.needs_approval() {
        _ if change.blocks() => "error",
        true => "warning",
        false => "notice",
    };
    let place = change.location().map(|at| {
        // GitHub matches paths from the repository's root, which is where its jobs start.
        let here = std::env::current_dir().unwrap_or_default();
        let path = at.path.strip_prefix(here).or(at.path.strip_prefix(".")).unwrap_or(&at.path);
        let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        format!("file={},line={},col={},", property(&path), at.line, at.column)
    });
    let mut lines = vec![format!("{}: {}", change.subject(), change.detail)];
    lines.extend(change.notes().map(|(label, note)| format!("{label}: {note}")));
    let message = lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n");
    let title = property(&format!("{} ({})", change.rule.id, change.rule.apply.name()));
    format!("::{level} {}title={title}::{}\n", place.unwrap_or_default(), data(&message))
}
