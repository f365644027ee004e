//! The embedded templates. They only lay text out: every decision is made in the view they get.

use std::sync::{Arc, LazyLock};

use minijinja::syntax::SyntaxConfig;
use minijinja::value::{Object, Value};
use minijinja::{AutoEscape, Environment, UndefinedBehavior};

pub(super) struct Template(LazyLock<Environment<'static>>);

/// Each is compiled on first use, so that a command pays only for its own.
macro_rules! template {
    ($file:literal) => {
        Template(LazyLock::new(|| {
            environment(include_str!(concat!("../../templates/", $file, ".jinja")))
        }))
    };
}

pub(super) static TABLE_PROTO: Template = template!("table.proto");
pub(super) static ANNOTATIONS_PROTO: Template = template!("annotations.proto");
#[cfg(feature = "codegen")]
pub(super) static PROST_FILE: Template = template!("prost_file.rs");
#[cfg(feature = "codegen")]
pub(super) static DOCS_INDEX: Template = template!("index.md");
#[cfg(feature = "codegen")]
pub(super) static DOCS_PAGE: Template = template!("table.md");
pub(super) static ROWS: Template = template!("rows.rs");
pub(super) static ENTRY_FILE: Template = template!("mod.rs");

fn environment(source: &'static str) -> Environment<'static> {
    let mut environment = Environment::empty();
    let syntax = SyntaxConfig::builder().trim_blocks(true).keep_trailing_newline(true).build();
    environment.set_syntax(syntax.expect("the default delimiters are valid"));
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.set_recursion_limit(usize::MAX);
    environment.add_template("", source).expect("embedded templates parse");
    environment
}

impl Template {
    pub fn render(&self, view: Value) -> String {
        let rendered = self.0.get_template("").and_then(|template| template.render(view));
        rendered.expect("a view has all that its template uses")
    }
}

/// What `minijinja::context!` makes, in one allocation rather than a map: there is one per column.
#[derive(Debug)]
pub(super) struct View<const N: usize>(pub &'static [&'static str; N], pub [Value; N]);

impl<const N: usize> Object for View<N> {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.get_value_by_str(key.as_str()?)
    }

    fn get_value_by_str(self: &Arc<Self>, key: &str) -> Option<Value> {
        self.0.iter().position(|known| *known == key).map(|index| self.1[index].clone())
    }
}

macro_rules! view {
    ($($key:ident: $value:expr),* $(,)?) => {
        minijinja::Value::from_object($crate::codegen::template::View(
            &[$(stringify!($key)),*],
            [$(minijinja::Value::from($value)),*],
        ))
    };
}
pub(super) use view;

pub(super) fn list(items: impl IntoIterator<Item = impl Into<Value>>) -> Value {
    items.into_iter().map(Into::into).collect()
}

/// The inside of a byte string literal, in lines.
pub(super) fn byte_string_lines(bytes: &[u8]) -> Value {
    const WIDTH: usize = 88;
    const HEX: &[u8; 16] = b"0123456789abcdef";
    let (mut lines, mut line) = (Vec::new(), String::new());
    for &byte in bytes {
        if byte.is_ascii_graphic() && byte != b'"' && byte != b'\\' {
            line.push(char::from(byte));
        } else {
            line.extend(
                [b'\\', b'x', HEX[usize::from(byte >> 4)], HEX[usize::from(byte & 15)]]
                    .map(char::from),
            );
        }
        if line.len() >= WIDTH {
            lines.push(Value::from(&line));
            line.clear();
        }
    }
    lines.extend((!line.is_empty()).then(|| line.into()));
    lines.into()
}
