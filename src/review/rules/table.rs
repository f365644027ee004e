//! The rules, one row each. They feed the reports, `diff --explain` and `docs/rules.md`.
//!
//! Where Google does not say that something can be done, the row has the safer verdict.

use super::{Apply, Ddl, Deploy, Risk, Rule};

macro_rules! rules {
    ($($name:ident = $rule:expr;)*) => {
        $(pub(crate) static $name: Rule = $rule;)*

        /// Every rule.
        pub static RULES: &[&Rule] = &[$(&$name),*];
    };
}

rules! {
    TABLE_ADDED = Rule {
        id: "table-added",
        when: "A table is new.",
        apply: Apply::Patch,
        old_writers_work: true,
        rust_compiles: Some(true),
        risk: Risk::None,
        deploy: Deploy::TableFirst,
        advice: "`bqschema apply` creates it.",
        ddl: Some(Ddl::CreateTable),
    };
    TABLE_REMOVED = Rule {
        id: "table-removed",
        when: "A table's schema file is gone.",
        apply: Apply::Ddl,
        old_writers_work: false,
        rust_compiles: Some(false),
        risk: Risk::DeletesData,
        deploy: Deploy::WritersFirst,
        advice: "Dropping the table destroys its data, so bqschema never does. A live table that needs no file goes under `ignore-live`.",
        ddl: Some(Ddl::DropTable),
    };
    TABLE_MOVED = Rule {
        id: "table-moved",
        when: "A table's file has another name or folder, and the same table id.",
        apply: Apply::None,
        old_writers_work: true,
        rust_compiles: Some(false),
        risk: Risk::None,
        deploy: Deploy::Any,
        advice: "Its Rust module and root type are renamed.",
        ddl: None,
    };
    TABLE_ID_CHANGED = Rule {
        id: "table-id-changed",
        when: "The id of the live table differs.",
        apply: Apply::Ddl,
        old_writers_work: false,
        rust_compiles: Some(true),
        risk: Risk::None,
        deploy: Deploy::Together,
        advice: "Writers address a table by its id, so they must switch when it is renamed.",
        ddl: Some(Ddl::RenameTable),
    };
    OLD_SCHEMA_INVALID = Rule {
        id: "old-schema-invalid",
        when: "The table's old schema file has errors, so it cannot be compared.",
        apply: Apply::None,
        old_writers_work: false,
        rust_compiles: None,
        risk: Risk::None,
        deploy: Deploy::Any,
        advice: "Compare the new file with the live table instead, and then approve this.",
        ddl: None,
    };
    KEYED_TABLE_RENAMED = Rule {
        id: "keyed-table-renamed",
        when: "The id of a table that has a primary key differs.",
        apply: Apply::Rewrite,
        old_writers_work: false,
        rust_compiles: Some(true),
        risk: Risk::None,
        deploy: Deploy::Together,
        advice: "BigQuery cannot rename such a table. Copy the rows into a new one.",
        ddl: None,
    };
    TABLE_DESCRIPTION_CHANGED = Rule {
        id: "table-description-changed",
        when: "The table's description differs.",
        apply: Apply::Patch,
        old_writers_work: true,
        rust_compiles: Some(true),
        risk: Risk::None,
        deploy: Deploy::Any,
        advice: "Nothing depends on it.",
        ddl: Some(Ddl::DescribeTable),
    };
    PARTITIONING_CHANGED = Rule {
        id: "partitioning-changed",
        when: "The table is partitioned by another column, unit or range.",
        apply: Apply::Rewrite,
        old_writers_work: true,
        rust_compiles: Some(true),
        risk: Risk::None,
        deploy: Deploy::Together,
        advice: "Partitioning is fixed when a table is created. Copy the rows into a new table.",
        ddl: None,
    };
    PARTITION_OPTIONS_CHANGED = Rule {
        id: "partition-options-changed",
        when: "Partitions get an expiry, or a shorter one.",
        apply: Apply::Patch,
        old_writers_work: true,
        rust_compiles: Some(true),
        risk: Risk::DeletesData,
        deploy: Deploy::Any,
        advice: "Partitions that are older are deleted at once.",
        ddl: Some(Ddl::SetOption),
    };
    TABLE_EXPIRY_SET = Rule {
        id: "table-expiry-set",
        when: "The table gets an expiry, or an earlier one.",
        apply: Apply::Patch,
        old_writers_work: true,
        rust_compiles: Some(true),
        risk: Risk::DeletesData,
        deploy: Deploy::Any,
        advice: "The table and its data are deleted at that time.",
        ddl: Some(Ddl::SetOption),
    };
    ENCRYPTION_CHANGED = Rule {
        id: "encryption-changed",
        when: "The table has another encryption key.",
        apply: Apply::Patch,
        old_writers_work: true,
        rust_compiles: Some(true),
        risk: Risk::ExposesData,
        deploy: Deploy::Any,
        advice: "Whoever controls the new key controls the data.",
        ddl: Some(Ddl::SetOption),
    };
    TABLE_OPTION_CHANGED = Rule {
        id: "table-option-changed",
        when: "A label, the friendly name, the partition filter, the staleness or a default for new columns differs, or an expiry is later.",
        apply: Apply::Patch,
        old_writers_work: true,
        rust_compiles: Some(true),
        risk: Risk::None,
        deploy: Deploy::Any,
        advice: "Queries that lack a filter fail once one is required.",
        ddl: Some(Ddl::SetOption),
    };
    SETTING_LEFT_OUT = Rule {
        id: "setting-left-out",
        when: "A description, the clustering, a rounding mode, a collation or an option is no longer in the file.",
        apply: Apply::None,
        old_writers_work: true,
        rust_compiles: Some(true),
        risk: Risk::None,
        deploy: Deploy::Any,
        advice: "The live table keeps it, and a table that is created does not get it.",
        ddl: None,
    };
    CLUSTERING_CHANGED = Rule {
        id: "clustering-changed",
        when: "The table is clustered by other columns.",
        apply: Apply::Patch,
        old_writers_work: true,
        rust_compiles: Some(true),
        risk: Risk::None,
        deploy: Deploy::Any,
        advice: "Rows that are already stored keep their old order.",
        ddl: None,
    };
    KEYS_CHANGED = Rule {
        id: "keys-changed",
        when: "The primary key or a foreign key differs.",
        apply: Apply::Ddl,
        old_writers_work: true,
        rust_compiles: Some(true),
        risk: Risk::None,
        deploy: Deploy::TableFirst,
        advice: "Upserts and deletes find rows by the primary key, so check any writer that sends them.",
        ddl: Some(Ddl::PrimaryKey),
    };
    COLUMNS_REORDERED = Rule {
        id: "columns-reordered",
        when: "The same columns stand in another order.",
        apply: Apply::None,
        old_writers_work: true,
        rust_compiles: Some(true),
        risk: Risk::None,
        deploy: Deploy::Any,
        advice: "Writers match columns by name. The live table keeps its own order.",
        ddl: None,
    };
    COLUMN_ADDED = Rule {
        id: "column-added",
        when: "A NULLABLE or REPEATED column or field is new.",
        apply: Apply::Patch,
        old_writers_work: true,
        rust_compiles: None,
        risk: Risk::None,
        deploy: Deploy::TableFirst,
        advice: "It lands last, and old rows read NULL or an empty array. Writers can use it some minutes later.",
        ddl: Some(Ddl::AddColumn),
    };
    COLUMN_ADDED_WITH_DEFAULT = Rule {
        id: "column-added-with-default",
        when: "A new column has a default.",
        apply: Apply::Patch,
        old_writers_work: true,
        rust_compiles: None,
        risk: Risk::None,
        deploy: Deploy::TableFirst,
        advice: "BigQuery takes this in two steps, the column and then its default; `bqschema apply` makes both.",
        ddl: Some(Ddl::AddColumn),
    };
    REQUIRED_COLUMN_ADDED = Rule {
        id: "required-column-added",
        when: "A REQUIRED column or field is new.",
        apply: Apply::Rewrite,
        old_writers_work: false,
        rust_compiles: None,
        risk: Risk::None,
        deploy: Deploy::Together,
        advice: "Old rows have no value for it. Add it as NULLABLE instead.",
        ddl: None,
    };
    COLUMN_DROPPED = Rule {
        id: "column-dropped",
        when: "A top-level column is gone.",
        apply: Apply::Ddl,
        old_writers_work: false,
        rust_compiles: Some(false),
        risk: Risk::DeletesData,
        deploy: Deploy::WritersFirst,
        advice: "Dropping it destroys its data, and fails every writer whose descriptor still has it.",
        ddl: Some(Ddl::DropColumn),
    };
    COLUMN_RENAMED = Rule {
        id: "column-renamed",
        when: "A `[[rename]]` gives a top-level column another name. It is its own approval.",
        apply: Apply::Ddl,
        old_writers_work: false,
        rust_compiles: Some(false),
        risk: Risk::None,
        deploy: Deploy::Together,
        advice: "Writers match columns by name, so they must switch when it is renamed.",
        ddl: Some(Ddl::RenameColumn),
    };
    KEY_COLUMN_DROPPED = Rule {
        id: "key-column-dropped",
        when: "A column that partitions, clusters or keys the table is gone, or is renamed.",
        apply: Apply::Rewrite,
        old_writers_work: false,
        rust_compiles: Some(false),
        risk: Risk::None,
        deploy: Deploy::Together,
        advice: "BigQuery cannot drop or rename such a column. Keep it, or copy the rows into a new table.",
        ddl: None,
    };
    NESTED_FIELD_DROPPED = Rule {
        id: "nested-field-dropped",
        when: "A field of a RECORD is gone.",
        apply: Apply::Rewrite,
        old_writers_work: false,
        rust_compiles: Some(false),
        risk: Risk::None,
        deploy: Deploy::WritersFirst,
        advice: "No statement drops or renames a nested field. Keep it, and stop writing to it.",
        ddl: None,
    };
    NAME_CASE_CHANGED = Rule {
        id: "name-case-changed",
        when: "A name differs only in letter case.",
        apply: Apply::Rewrite,
        old_writers_work: true,
        rust_compiles: None,
        risk: Risk::None,
        deploy: Deploy::Any,
        advice: "It is the same column to BigQuery, which documents no way to respell it. Keep the old spelling.",
        ddl: None,
    };
    MODE_RELAXED = Rule {
        id: "mode-relaxed",
        when: "A top-level column goes from REQUIRED to NULLABLE.",
        apply: Apply::Patch,
        old_writers_work: true,
        rust_compiles: None,
        risk: Risk::None,
        deploy: Deploy::TableFirst,
        advice: "This cannot be undone, and readers must now expect NULL.",
        ddl: Some(Ddl::DropNotNull),
    };
    NESTED_MODE_RELAXED = Rule {
        id: "nested-mode-relaxed",
        when: "A field of a RECORD goes from REQUIRED to NULLABLE.",
        apply: Apply::Rewrite,
        old_writers_work: true,
        rust_compiles: None,
        risk: Risk::None,
        deploy: Deploy::TableFirst,
        advice: "A patch may work, but Google does not say so. Try it on a copy of the table, then approve it.",
        ddl: None,
    };
    MODE_TIGHTENED = Rule {
        id: "mode-tightened",
        when: "A column goes from NULLABLE to REQUIRED.",
        apply: Apply::Rewrite,
        old_writers_work: false,
        rust_compiles: None,
        risk: Risk::None,
        deploy: Deploy::WritersFirst,
        advice: "Stored rows may hold NULL. Keep the column NULLABLE, or backfill a new table.",
        ddl: None,
    };
    MODE_REPEATED_CHANGED = Rule {
        id: "mode-repeated-changed",
        when: "A column becomes an array, or stops being one.",
        apply: Apply::Rewrite,
        old_writers_work: false,
        rust_compiles: Some(false),
        risk: Risk::None,
        deploy: Deploy::Together,
        advice: "Add a column under another name instead.",
        ddl: None,
    };
    TYPE_WIDENED = Rule {
        id: "type-widened",
        when: "INT64 becomes NUMERIC, BIGNUMERIC or FLOAT64, or NUMERIC becomes one of the last two.",
        apply: Apply::Ddl,
        old_writers_work: false,
        rust_compiles: Some(false),
        risk: Risk::None,
        deploy: Deploy::Together,
        advice: "Streaming must have stopped first, usually for five hours.",
        ddl: Some(Ddl::SetType),
    };
    LIMIT_LOOSENED = Rule {
        id: "limit-loosened",
        when: "A `maxLength`, precision or scale grows or is removed.",
        apply: Apply::Ddl,
        old_writers_work: true,
        rust_compiles: Some(true),
        risk: Risk::None,
        deploy: Deploy::TableFirst,
        advice: "Streaming must have stopped first, usually for five hours.",
        ddl: Some(Ddl::SetType),
    };
    WIDENED_IN_ARRAY = Rule {
        id: "widened-in-array",
        when: "An array's element type is widened, or a type or limit inside an array of records.",
        apply: Apply::Rewrite,
        old_writers_work: false,
        rust_compiles: None,
        risk: Risk::None,
        deploy: Deploy::Together,
        advice: "`SET DATA TYPE` does not reach into arrays. Add a column under another name instead.",
        ddl: None,
    };
    WIDENED_IN_STRUCT = Rule {
        id: "widened-in-struct",
        when: "A type or limit is widened inside a RECORD that has a REQUIRED field, or one with access rules.",
        apply: Apply::Rewrite,
        old_writers_work: false,
        rust_compiles: None,
        risk: Risk::None,
        deploy: Deploy::Together,
        advice: "`SET DATA TYPE` restates the whole STRUCT, and can say neither. Add a field under another name instead.",
        ddl: None,
    };
    LIMIT_TIGHTENED = Rule {
        id: "limit-tightened",
        when: "A `maxLength` or the digits before or after the point shrink, or are limited for the first time.",
        apply: Apply::Rewrite,
        old_writers_work: false,
        rust_compiles: Some(true),
        risk: Risk::None,
        deploy: Deploy::WritersFirst,
        advice: "Stored values may not fit. Keep the old limit, and enforce the new one in the writers.",
        ddl: None,
    };
    TYPE_CHANGED = Rule {
        id: "type-changed",
        when: "Any other change of type, `timestampPrecision` or `rangeElementType`, \
               or any change of type in a column that partitions, clusters or keys the table.",
        apply: Apply::Rewrite,
        old_writers_work: false,
        rust_compiles: Some(false),
        risk: Risk::None,
        deploy: Deploy::Together,
        advice: "Add a column under another name, and backfill it.",
        ddl: None,
    };
    DEFAULT_SET = Rule {
        id: "default-set",
        when: "A column gains a default, or gets another.",
        apply: Apply::Patch,
        old_writers_work: true,
        rust_compiles: None,
        risk: Risk::None,
        deploy: Deploy::TableFirst,
        advice: "It applies to later writes only.",
        ddl: Some(Ddl::SetDefault),
    };
    KEY_DEFAULT_SET = Rule {
        id: "key-default-set",
        when: "A column of the primary key gains a default, or gets another.",
        apply: Apply::Rewrite,
        old_writers_work: true,
        rust_compiles: None,
        risk: Risk::None,
        deploy: Deploy::Together,
        advice: "BigQuery sets no default on such a column. Have the writers fill it.",
        ddl: None,
    };
    DEFAULT_REMOVED = Rule {
        id: "default-removed",
        when: "A column's default is no longer in its file.",
        apply: Apply::None,
        old_writers_work: true,
        rust_compiles: None,
        risk: Risk::None,
        deploy: Deploy::Any,
        advice: "The live table keeps it. Once it is cleared, rows that leave the column out store NULL, or fail if it is REQUIRED.",
        ddl: Some(Ddl::SetDefault),
    };
    DESCRIPTION_CHANGED = Rule {
        id: "description-changed",
        when: "A column's description differs.",
        apply: Apply::Patch,
        old_writers_work: true,
        rust_compiles: Some(true),
        risk: Risk::None,
        deploy: Deploy::Any,
        advice: "Nothing depends on it.",
        ddl: Some(Ddl::DescribeColumn),
    };
    POLICY_TAGS_CHANGED = Rule {
        id: "policy-tags-changed",
        when: "A column gets a policy tag or governance tags, where it had none.",
        apply: Apply::Patch,
        old_writers_work: true,
        rust_compiles: Some(true),
        risk: Risk::None,
        deploy: Deploy::Any,
        advice: "This changes who can read the column.",
        ddl: None,
    };
    POLICY_TAG_REMOVED = Rule {
        id: "policy-tag-removed",
        when: "A column's policy tag or governance tags are taken away, or replaced.",
        apply: Apply::Patch,
        old_writers_work: true,
        rust_compiles: Some(true),
        risk: Risk::ExposesData,
        deploy: Deploy::Any,
        advice: "More people may then be able to read the column.",
        ddl: None,
    };
    DATA_POLICIES_CHANGED = Rule {
        id: "data-policies-changed",
        when: "A column's data policies differ.",
        apply: Apply::Ddl,
        old_writers_work: true,
        rust_compiles: Some(true),
        risk: Risk::None,
        deploy: Deploy::Any,
        advice: "This changes who sees masked values. Make the change by hand.",
        ddl: None,
    };
    ROUNDING_CHANGED = Rule {
        id: "rounding-changed",
        when: "A top-level column's `roundingMode` differs.",
        apply: Apply::Ddl,
        old_writers_work: true,
        rust_compiles: Some(true),
        risk: Risk::None,
        deploy: Deploy::Any,
        advice: "It applies to later writes only.",
        ddl: Some(Ddl::SetRounding),
    };
    NESTED_ROUNDING_CHANGED = Rule {
        id: "nested-rounding-changed",
        when: "The `roundingMode` of a field of a RECORD differs.",
        apply: Apply::Rewrite,
        old_writers_work: true,
        rust_compiles: Some(true),
        risk: Risk::None,
        deploy: Deploy::Any,
        advice: "No documented statement reaches a nested field's options.",
        ddl: None,
    };
    COLLATION_CHANGED = Rule {
        id: "collation-changed",
        when: "A column's `collation` differs.",
        apply: Apply::Rewrite,
        old_writers_work: true,
        rust_compiles: Some(true),
        risk: Risk::None,
        deploy: Deploy::Any,
        advice: "Google documents no way to change it on an existing column.",
        ddl: None,
    };
    GENERATION_CHANGED = Rule {
        id: "generation-changed",
        when: "`generatedColumn` is added to, changed on or removed from an existing column.",
        apply: Apply::Rewrite,
        old_writers_work: false,
        rust_compiles: None,
        risk: Risk::None,
        deploy: Deploy::Together,
        advice: "Add a column under another name instead.",
        ddl: None,
    };
    FIELD_RENUMBERED = Rule {
        id: "field-renumbered",
        when: "A column has another field number, though its type, mode and wire do not call for one.",
        apply: Apply::None,
        old_writers_work: false,
        rust_compiles: Some(true),
        risk: Risk::None,
        deploy: Deploy::Together,
        advice: "Rows that were encoded with the old number would lose the column. Restore the `.proto` file from git, and generate again.",
        ddl: None,
    };
    NUMBER_REUSED = Rule {
        id: "number-reused",
        when: "A field number means something else than it did, or is no longer reserved.",
        apply: Apply::None,
        old_writers_work: false,
        rust_compiles: Some(true),
        risk: Risk::None,
        deploy: Deploy::Together,
        advice: "Rows that were encoded before would be misread. Restore the `.proto` file from git, and generate again.",
        ddl: None,
    };
    WIRE_CHANGED = Rule {
        id: "wire-changed",
        when: "A column travels as another protobuf type, because the wire differs.",
        apply: Apply::None,
        old_writers_work: false,
        rust_compiles: Some(true),
        risk: Risk::None,
        deploy: Deploy::Together,
        advice: "Code in other languages must send the new type, and rows that were encoded before need their old descriptor.",
        ddl: None,
    };
    CDC_TURNED_OFF = Rule {
        id: "cdc-turned-off",
        when: "Rows no longer have `_CHANGE_TYPE`.",
        apply: Apply::None,
        old_writers_work: false,
        rust_compiles: Some(false),
        risk: Risk::None,
        deploy: Deploy::Together,
        advice: "Upserts would become inserts, and deletes could not be sent.",
        ddl: None,
    };
}
