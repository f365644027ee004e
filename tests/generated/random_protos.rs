//! Seeded `.proto` files in the style of hand-written ones, for `build.rs` to compile.

use std::fmt::Write;

use fastrand::Rng;

const SCALARS: &str =
    "string bytes int32 int64 uint32 uint64 sint32 sint64 fixed32 sfixed64 float double bool";
/// Every well-known type that does not contain itself, with its file.
const WELL_KNOWN: [(&str, &str); 8] = [
    ("timestamp", "Timestamp"),
    ("duration", "Duration"),
    ("any", "Any"),
    ("empty", "Empty"),
    ("field_mask", "FieldMask"),
    ("source_context", "SourceContext"),
    ("type", "Type Field Option Syntax Field.Kind"),
    ("wrappers", "DoubleValue FloatValue Int64Value UInt64Value Int32Value UInt32Value BoolValue StringValue BytesValue"),
];
const FIELD_NAMES: &str =
    "id type self value key createdAt user_name HTTPCode clear default kind x1 state match";
const TYPE_NAMES: &str = "Event Item Option String Result Value Timestamp Entry Kind Box HTTPCall";
const PACKAGES: [&str; 5] = ["", "shop", "shop.v1", "type.self", "google.shop"];

/// Each file's path and text. A file may import any that come before it.
pub fn files(seed: u64, count: usize) -> Vec<(String, String)> {
    let mut rng = Rng::with_seed(seed);
    let mut earlier: Vec<(String, Vec<String>)> = Vec::new();
    let mut files = Vec::new();
    for index in 0..count {
        let package = rng.choice(PACKAGES).unwrap();
        let is_proto3 = rng.u8(..4) > 0;
        let mut file =
            File { rng: rng.fork(), is_proto3, text: String::new(), types: Vec::new(), enums: 0 };
        file.line(format_args!("syntax = \"proto{}\";", if is_proto3 { 3 } else { 2 }));
        if !package.is_empty() {
            file.line(format_args!("package {package};"));
        }
        for (name, types) in rng.choose_multiple(WELL_KNOWN, 2) {
            file.line(format_args!("import \"google/protobuf/{name}.proto\";"));
            file.types.extend(types.split(' ').map(|name| format!(".google.protobuf.{name}")));
        }
        // Only the first few are imported, which keeps the nesting within BigQuery's.
        for (path, types) in earlier.iter().take(4).filter(|_| rng.u8(..3) == 0) {
            file.line(format_args!("import \"{path}\";"));
            file.types.extend(types.iter().cloned());
        }
        let scope = if package.is_empty() { String::new() } else { format!(".{package}") };
        let names = rng.choose_multiple(TYPE_NAMES.split(' '), 2);
        let roots = names
            .into_iter()
            .map(|name| file.message(&scope, &format!("{name}{index}"), 2))
            .collect();
        let path = format!("{}file{index}.proto", rng.choice(["", "a/", "a/b/"]).unwrap());
        earlier.push((path.clone(), roots));
        files.push((path, file.text));
    }
    files
}

struct File {
    rng: Rng,
    is_proto3: bool,
    text: String,
    /// The full names of the types that a field may have, besides the scalars.
    types: Vec<String>,
    enums: usize,
}

impl File {
    fn line(&mut self, line: std::fmt::Arguments<'_>) {
        writeln!(self.text, "{line}").unwrap();
    }

    /// Writes a message, and gives its full name.
    fn message(&mut self, scope: &str, name: &str, levels: u32) -> String {
        let full_name = format!("{scope}.{name}");
        self.line(format_args!("message {name} {{"));
        let types_before = self.types.len();
        let nested_count = if levels > 0 { self.rng.usize(..3) } else { 0 };
        for nested in self.rng.choose_multiple(TYPE_NAMES.split(' '), nested_count) {
            let nested_name = match self.rng.u8(..3) {
                0 => self.enumeration(&full_name, nested),
                _ => self.message(&full_name, nested, levels - 1),
            };
            self.types.push(nested_name);
        }
        let field_count = self.rng.usize(..6);
        for (field, number) in
            self.rng.choose_multiple(FIELD_NAMES.split(' '), field_count).into_iter().zip(1..)
        {
            self.field(field, number);
        }
        self.types.truncate(types_before);
        self.line(format_args!("}}"));
        full_name
    }

    fn enumeration(&mut self, scope: &str, name: &str) -> String {
        self.enums += 1;
        let prefix = format!("E{}", self.enums);
        self.line(format_args!("enum {name} {{ {prefix}_UNKNOWN = 0; {prefix}_KNOWN = 1; }}"));
        format!("{scope}.{name}")
    }

    fn field(&mut self, name: &str, number: u32) {
        let [kind, other_kind] = [self.field_type(), self.field_type()];
        let singular = if self.is_proto3 { "" } else { "required " };
        match self.rng.u8(..6) {
            0 => self.line(format_args!("repeated {kind} {name} = {number};")),
            1 => self.line(format_args!("optional {kind} {name} = {number};")),
            2 => self.line(format_args!("map<string, {kind}> {name} = {number};")),
            3 => self.line(format_args!(
                "oneof choice{number} {{ {kind} {name} = {number}; {other_kind} other{number} = 10{number}; }}"
            )),
            _ => self.line(format_args!("{singular}{kind} {name} = {number};")),
        }
    }

    fn field_type(&mut self) -> String {
        let scalars: Vec<_> = SCALARS.split(' ').collect();
        match self.rng.u8(..3) {
            0 => self.rng.choice(scalars).unwrap().to_owned(),
            _ => self.rng.choice(&self.types).unwrap().clone(),
        }
    }
}
