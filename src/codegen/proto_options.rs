//! The options by which a `.proto` file tells Go and Java where its code belongs.

use crate::diagnostic::Diagnostic;
use crate::layout::{java, names};
use crate::project::Entry;

const JAVA_KEYWORDS: &str = "abstract assert boolean break byte case catch char class const continue \
    default do double else enum extends false final finally float for goto if implements import \
    instanceof int interface long native new null package private protected public return short \
    static strictfp super switch synchronized this throw throws transient true try void volatile while";
/// Folders that Go treats specially, so that others could not import a package in them.
const SPECIAL_GO_FOLDERS: &str = "init internal main testdata vendor";
/// Go compiles a file whose name ends in one of these only for that system or processor.
const GO_PLATFORMS: &str = "aix android darwin dragonfly freebsd hurd illumos ios js linux nacl netbsd \
    openbsd plan9 solaris wasip1 windows zos 386 amd64 arm arm64 loong64 mips mips64 ppc ppc64 riscv \
    riscv64 s390 s390x sparc sparc64 wasm";

fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

/// Each as `name = value`.
pub(super) fn file_options(entry: &Entry, message: &str) -> Vec<String> {
    let settings = entry.proto_settings();
    let folders = entry.output_name().rsplit_once('/').map_or("", |(folders, _)| folders);
    let folders: Vec<_> = folders.split_terminator('/').map(names::snake).collect();
    let mut options = Vec::new();
    if let Some(package) = &settings.go_package {
        let path: String = folders.iter().map(|folder| format!("/{}", go_folder(folder))).collect();
        options.push(format!("go_package = \"{}{path}\"", package.as_str()));
    }
    if let Some(package) = &settings.java_package {
        let path: String =
            folders.iter().map(|folder| format!(".{}", java_folder(folder))).collect();
        options.push(format!("java_package = \"{}{path}\"", package.as_str()));
        options.push(format!("java_outer_classname = \"{message}{}\"", java::OUTER_CLASS_SUFFIX));
        options.push("java_multiple_files = true".to_owned());
    }
    options
}

fn go_folder(folder: &str) -> String {
    // Go's tools pass over a folder that starts with an underscore.
    let visible = folder.trim_start_matches('_');
    if is_among(SPECIAL_GO_FOLDERS, visible) {
        format!("{visible}_rows")
    } else {
        visible.to_owned()
    }
}

fn java_folder(folder: &str) -> String {
    if is_among(JAVA_KEYWORDS, folder) { format!("{folder}_") } else { folder.to_owned() }
}

/// protoc names a Go file after its `.proto` file, and no option can change that.
pub(super) fn go_file_warning(entry: &Entry) -> Option<Diagnostic> {
    entry.proto_settings().go_package.as_ref()?;
    let stem = entry.output_name().rsplit('/').next()?;
    let before_dots = stem.split('.').next()?;
    let platform = before_dots.rsplit_once('_').map(|(_, last)| last);
    let reason = match platform.filter(|last| is_among(GO_PLATFORMS, last)) {
        Some(platform) => format!("compiles `{stem}.pb.go` only for {platform}"),
        None if stem.starts_with('_') => format!("passes over `{stem}.pb.go`"),
        None => return None,
    };
    let warning = Diagnostic::warning(format!("Go {reason}, because of its name"));
    Some(
        warning
            .in_file(entry.table().path())
            .with_help("rename that file after protoc has written it"),
    )
}
