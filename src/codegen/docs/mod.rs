//! Writes a data dictionary in Markdown: a page for each table, and an index.

mod diagram;
mod keys;
mod markdown;
mod page;

use std::path::Path;

use super::Output;
use super::template::{self, list, view};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::layout::names;
use crate::project::header::Header;
use crate::project::{Entry, Project, SourceProbe, files, walk};
use keys::Relation;

const INDEX: &str = "README.md";

/// The tables, with all that their pages need to know of each other.
struct Dictionary<'a> {
    entries: &'a [Entry],
    /// The path of each entry's page below the folder.
    pages: Vec<String>,
    relations: Vec<Relation<'a>>,
}

/// A page for each table in `out`, and a `README.md` that lists them and draws their keys.
///
/// # Errors
/// `out` has pages of tables that the project leaves out, which the index would then lose.
pub fn data_dictionary(project: &Project, out: &Path) -> Result<Output, Diagnostics> {
    let out = files::absolute(out)?;
    refuse_subset(project, &out)?;
    let entries = project.entries();
    let dictionary =
        Dictionary { entries, pages: page_paths(entries), relations: keys::relations(entries) };
    let relations_by_table = keys::by_table(&dictionary.relations, entries.len());

    let tables: Vec<_> = (0..entries.len()).collect();
    let pages = files::map(&tables, project.is_large, |&table| {
        let path = out.join(&dictionary.pages[table]);
        let header = Header::line(Some(entries[table].source()), &path);
        (path, page::render(&dictionary, table, &relations_by_table[table], header))
    });
    let mut output = Output::new("md", project.coverage(), project.is_large);
    for (entry, (path, text)) in entries.iter().zip(pages) {
        output.add(&out, path, Some(entry.source()), text);
    }
    output.add(&out, out.join(INDEX), None, index(&dictionary));
    Ok(output)
}

fn refuse_subset(project: &Project, out: &Path) -> Result<(), Diagnostic> {
    let (coverage, probe) = (project.coverage(), SourceProbe::default());
    if !coverage.is_partial() {
        return Ok(());
    }
    let pages = walk::generated_files(out, "md").unwrap_or_default();
    let mut sources = pages.iter().filter_map(|page| Header::read(page)?.source);
    let is_asked_for =
        |source: &_| project.entries().binary_search_by(|entry| entry.source().cmp(source)).is_ok();
    match sources.find(|source| coverage.passes_over(source, &probe) && !is_asked_for(source)) {
        Some(other) => Err(Diagnostic::failure(format!("the index would lose `{other}`"))
            .with_help("name the whole folder of schemas, since the pages link to each other")),
        None => Ok(()),
    }
}

/// No two pages have one path in any letter case, and none takes the index's.
fn page_paths(entries: &[Entry]) -> Vec<String> {
    let wanted: Vec<_> = entries.iter().map(Entry::name).collect();
    let folded: Vec<_> = wanted.iter().map(|name| name.to_lowercase()).collect();
    let no_claim = |_, _: &str| ();
    let distinct =
        names::resolve_clashes(folded.clone(), &wanted, no_claim, str::to_owned, |name| {
            name == "readme"
        });
    let path = |table: usize| {
        let added_digits = &distinct[table][folded[table].len()..];
        format!("{}{added_digits}.md", wanted[table])
    };
    (0..entries.len()).map(path).collect()
}

fn index(dictionary: &Dictionary<'_>) -> String {
    let row = |(table, entry): (usize, &Entry)| {
        let description = entry.table().properties().description.as_deref().unwrap_or_default();
        view! {
            link: dictionary.link(INDEX, table),
            column_count: entry.table().columns().len(),
            summary: markdown::paragraphs(description).next().unwrap_or_default(),
        }
    };
    let diagram = diagram::of(dictionary);
    template::DOCS_INDEX.render(view! {
        header: Header::line(None, Path::new(INDEX)),
        tables: list(dictionary.entries.iter().enumerate().map(row)),
        entities: diagram.entities,
        lines: diagram.lines,
    })
}

impl Dictionary<'_> {
    /// A link to a table's page, as it is written on the page at `from`.
    fn link(&self, from: &str, table: usize) -> String {
        let text = markdown::text(self.entries[table].name());
        format!("[{text}]({})", markdown::relative_url(from, &self.pages[table]))
    }
}
