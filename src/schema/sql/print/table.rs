//! Prints a whole table as `CREATE TABLE`.

use super::{Loss, Quoting, definition, name, names, pairs, quoted, quoted_name, string};
use crate::schema::properties::{ColumnReference, ForeignKey};
use crate::schema::sql::names::has_placeholder;
use crate::schema::sql::table_options::{BIGLAKE, BIGLAKE_OPTIONS, CONNECTION, RESOURCE_TAGS};
use crate::schema::validate::{MAX_TABLE_ID_BYTES, is_allowed_in_table_id};
use crate::schema::{
    MILLISECONDS_PER_DAY, Properties, Rounding, Table, TableOption, TimeUnit, Type,
};
use crate::{Interval, Timestamp};

/// The statement, without its semicolon. `name` is SQL already.
///
/// `dataset` qualifies the tables that foreign keys refer to, where the key does not.
pub(crate) fn create_table<'a>(
    name: &str,
    table: &'a Table,
    dataset: Option<&str>,
    quoting: Quoting,
    losses: &mut Vec<Loss<'a>>,
) -> String {
    format!("CREATE TABLE {name} {}", table_definition(table, dataset, quoting, losses))
}

/// All of the statement that follows the table's name.
pub(crate) fn table_definition<'a>(
    table: &'a Table,
    dataset: Option<&str>,
    quoting: Quoting,
    losses: &mut Vec<Loss<'a>>,
) -> String {
    let properties = table.properties();
    let mut items: Vec<_> =
        table.columns().iter().filter_map(|column| definition(column, quoting, losses)).collect();
    if !properties.primary_key().is_empty() {
        items.push(format!("PRIMARY KEY ({}) NOT ENFORCED", names(properties.primary_key())));
    }
    for key in properties.foreign_keys() {
        if can_be_written(key) {
            items.push(foreign_key(key, dataset));
        } else {
            losses.push(Loss::of_table(
                "a foreign key that names no possible table or column".to_owned(),
            ));
        }
    }
    let mut lines = vec![match items.is_empty() {
        true => "()".to_owned(),
        false => format!("(\n  {}\n)", items.join(",\n  ")),
    }];

    if let Some(collation) =
        TableOption::DefaultCollation.of(properties).and_then(|name| name.as_str())
    {
        lines.push(format!("DEFAULT COLLATE {}", quoted(collation, '\'')));
    }
    lines.extend(partition_expression(table).map(|sql| format!("PARTITION BY {sql}")));
    if !properties.cluster_columns().is_empty() {
        lines.push(format!("CLUSTER BY {}", names(properties.cluster_columns())));
    }
    match biglake(properties, CONNECTION) {
        Some(id) if has_placeholder(id) || id.split('.').any(str::is_empty) => {
            losses.push(Loss::of_table(format!("this `{CONNECTION}`")));
        }
        Some(id) => lines.push(format!("WITH CONNECTION {}", quoted_name(id))),
        None => {}
    }
    match &options(properties, losses)[..] {
        [] => {}
        [only] => lines.push(format!("OPTIONS ({only})")),
        several => lines.push(format!("OPTIONS (\n  {}\n)", several.join(",\n  "))),
    }
    losses.extend(other_keys(properties).map(|key| Loss::of_table(format!("the key `{key}`"))));
    lines.join("\n")
}

/// JSON takes any text for the parts of a foreign key, and SQL does not.
fn can_be_written(key: &ForeignKey) -> bool {
    let target = &key.referenced_table;
    let pairs = &key.column_references;
    let is_table_id = (1..=MAX_TABLE_ID_BYTES).contains(&target.table_id.len())
        && target.table_id.chars().all(is_allowed_in_table_id);
    let is_container =
        |name: &String| !name.is_empty() && !name.split(['.', ':']).any(str::is_empty);
    let has_names = |pair: &ColumnReference| {
        !pair.referencing_column.is_empty() && !pair.referenced_column.is_empty()
    };
    is_table_id
        && [&target.project_id, &target.dataset_id].into_iter().flatten().all(is_container)
        && !pairs.is_empty()
        && pairs.iter().all(has_names)
}

fn foreign_key(key: &ForeignKey, dataset: Option<&str>) -> String {
    let target = &key.referenced_table;
    let dataset = match (&target.project_id, &target.dataset_id) {
        (Some(project), Some(dataset)) => Some(format!("{project}.{dataset}")),
        (_, stated) => stated.as_deref().or(dataset).map(str::to_owned),
    };
    let table = match dataset {
        Some(dataset) => quoted_name(&format!("{dataset}.{}", target.table_id)),
        None => name(&target.table_id),
    };
    let constraint = key.other_keys.get(ForeignKey::NAME).and_then(|name| name.as_str());
    format!(
        "{}FOREIGN KEY ({}) REFERENCES {table} ({}) NOT ENFORCED",
        constraint.map(|text| format!("CONSTRAINT {} ", name(text))).unwrap_or_default(),
        names(key.column_references.iter().map(|pair| &pair.referencing_column)),
        names(key.column_references.iter().map(|pair| &pair.referenced_column)),
    )
}

fn partition_expression(table: &Table) -> Option<String> {
    if let Some(by_range) = &table.properties().range_partitioning {
        let (column, range) = (name(&by_range.field), &by_range.range);
        let bounds = format!("{}, {}, {}", range.start, range.end, range.interval);
        return Some(format!("RANGE_BUCKET({column}, GENERATE_ARRAY({bounds}))"));
    }
    let by_time = table.properties().time_partitioning.as_ref()?;
    let column = by_time.field.as_deref().map_or("_PARTITIONTIME".to_owned(), name);
    let kind =
        by_time.field.as_deref().and_then(|field| table.column(field)).map(|column| &column.kind);
    let unit = by_time.unit.name();
    Some(match (kind, by_time.unit) {
        (None, TimeUnit::Day) => "_PARTITIONDATE".to_owned(),
        (Some(Type::Date), TimeUnit::Day) => column,
        (_, TimeUnit::Day) => format!("DATE({column})"),
        (Some(Type::Date), _) => format!("DATE_TRUNC({column}, {unit})"),
        (Some(Type::DateTime), _) => format!("DATETIME_TRUNC({column}, {unit})"),
        _ => format!("TIMESTAMP_TRUNC({column}, {unit})"),
    })
}

fn biglake<'a>(properties: &'a Properties, key: &str) -> Option<&'a str> {
    properties.other_keys.get(BIGLAKE)?[key].as_str()
}

fn options(properties: &Properties, losses: &mut Vec<Loss<'_>>) -> Vec<String> {
    let mut options = Vec::new();
    options.extend(properties.description.as_deref().map(|text| ("description", string(text))));
    for option in TableOption::ALL.into_iter().filter(|option| option.of(properties).is_some()) {
        match (option.sql_name(), option_value(option, properties)) {
            (Some(name), Some(value)) => options.push((name, value)),
            (Some(_), None) => losses.push(Loss::of_table(format!("this `{}`", option.key()))),
            (None, _) => {}
        }
    }
    options.extend(
        properties.other_keys.get(RESOURCE_TAGS).and_then(pairs).map(|tags| ("tags", tags)),
    );
    for (name, key) in BIGLAKE_OPTIONS {
        options.extend(biglake(properties, key).map(|value| (name, string(value))));
    }
    options
        .extend(properties.sql_options.iter().map(|option| (&*option.name, option.value.clone())));
    options.into_iter().map(|(name, value)| format!("{name} = {value}")).collect()
}

/// The value of an option that the table mentions. Gives none if it is malformed.
pub(crate) fn option_value(option: TableOption, properties: &Properties) -> Option<String> {
    let words = option.in_words(properties);
    Some(match option {
        TableOption::Labels => pairs(option.of(properties)?)?,
        TableOption::PartitionFilter => if words.is_empty() { "FALSE" } else { "TRUE" }.to_owned(),
        TableOption::Expiry => {
            let instant = Timestamp::from_unix_millis(words.parse().ok()?).ok()?;
            format!("TIMESTAMP {}", string(&instant.to_string()))
        }
        TableOption::PartitionExpiry => {
            // Days are a float, which holds no more milliseconds than this exactly.
            let milliseconds = words.parse::<u64>().ok().filter(|count| *count < 1 << 53)?;
            (milliseconds as f64 / MILLISECONDS_PER_DAY).to_string()
        }
        TableOption::MaxStaleness => {
            let interval = words.parse::<Interval>().ok()?;
            format!("INTERVAL {} YEAR TO SECOND", string(&interval.to_string()))
        }
        TableOption::DefaultRounding => {
            let mut names = Rounding::ALL.into_iter().map(Rounding::name);
            string(names.find(|name| name.eq_ignore_ascii_case(&words))?)
        }
        _ => string(&words),
    })
}

/// The keys of the table that no clause or option stands for.
fn other_keys(properties: &Properties) -> impl Iterator<Item = &String> {
    let of_partitioning = properties.time_partitioning.iter().flat_map(|by| by.other_keys.keys());
    let of_constraints = properties.table_constraints.iter().flat_map(|all| all.other_keys.keys());
    properties.other_keys.keys().chain(of_partitioning).chain(of_constraints).filter(|key| {
        let is_printed = TableOption::ALL.iter().any(|option| option.key() == *key)
            || [RESOURCE_TAGS, BIGLAKE].contains(&key.as_str());
        !is_printed && !Properties::is_set_by_service(key)
    })
}
