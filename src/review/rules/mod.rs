//! What a rule says. The rules themselves are the rows of `table.rs`.

mod table;

use serde::Serialize;
pub use table::RULES;
pub(crate) use table::*;

/// The verdict on one kind of change.
#[derive(Debug, PartialEq, Eq)]
pub struct Rule {
    /// What reports, approvals and `diff --explain` call it.
    pub id: &'static str,
    /// When it applies.
    pub when: &'static str,
    /// How a live table gets there.
    pub apply: Apply,
    /// Whether writers built from the old schema keep working on the changed table.
    pub old_writers_work: bool,
    /// Whether Rust callers still compile; none where that depends on the column.
    pub rust_compiles: Option<bool>,
    /// What it puts at stake.
    pub risk: Risk,
    /// What to change first.
    pub deploy: Deploy,
    /// What to know or do.
    pub advice: &'static str,
    pub(super) ddl: Option<Ddl>,
}

/// The least that brings a live table to its new schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Apply {
    /// Nothing needs doing.
    None,
    /// A call to the REST API, which `bqschema apply` makes.
    Patch,
    /// An SQL statement.
    Ddl,
    /// Copying the rows into a new table.
    Rewrite,
}

/// What a change puts at stake, however it is made. Any risk needs an approval.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Risk {
    /// Nothing.
    None,
    /// Others may then be able to read data.
    ExposesData,
    /// Data is deleted, at once or later.
    DeletesData,
}

/// The order in which to deploy a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Deploy {
    /// It does not matter.
    Any,
    /// Change the table, then the writers.
    TableFirst,
    /// Change the writers, then the table.
    WritersFirst,
    /// Stop the writers, change the table, and start the new writers.
    Together,
}

/// The statement that makes a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ddl {
    CreateTable,
    DropTable,
    RenameTable,
    DescribeTable,
    SetOption,
    RenameColumn,
    PrimaryKey,
    AddColumn,
    DropColumn,
    DropNotNull,
    SetType,
    SetDefault,
    DescribeColumn,
    SetRounding,
}

impl Apply {
    /// Its name, as reports spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Patch => "patch",
            Self::Ddl => "ddl",
            Self::Rewrite => "rewrite",
        }
    }
}

impl Deploy {
    /// The steps, in words.
    pub fn steps(self) -> &'static str {
        match self {
            Self::Any => "any order",
            Self::TableFirst => "table, then writers",
            Self::WritersFirst => "writers, then table",
            Self::Together => "stop writers, change table, start new writers",
        }
    }
}

impl Rule {
    /// The rule with this id.
    pub fn named(id: &str) -> Option<&'static Self> {
        RULES.iter().copied().find(|rule| rule.id == id)
    }

    /// Whether it fails a review unless approved: the table needs DDL or a rewrite, data is at risk, or it stays as
    /// it is while old writers break.
    pub fn needs_approval(&self) -> bool {
        self.apply > Apply::Patch
            || self.risk != Risk::None
            || self.apply == Apply::None && !self.old_writers_work
    }

    /// Its verdicts, each as a heading and a few words.
    pub fn verdicts(&self) -> [(&'static str, &'static str); 4] {
        let rust = self
            .rust_compiles
            .map_or("depends", |compiles| if compiles { "compile" } else { "break" });
        [
            ("Live table", self.apply.name()),
            ("Old writers", if self.old_writers_work { "work" } else { "break" }),
            ("Rust callers", rust),
            ("Deploy", self.deploy.steps()),
        ]
    }
}
