//! A folder of its own for each test, and the binary to run in it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

pub struct Sandbox(tempfile::TempDir);

pub struct Ran {
    pub bytes: Vec<u8>,
    pub out: String,
    pub err: String,
}

/// A path in this repository.
pub fn repository(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

/// A schema from `name:TYPE` or `name:TYPE:MODE`, separated by spaces.
pub fn schema(columns: &str) -> serde_json::Value {
    let column = |text: &str| {
        ["name", "type", "mode"].into_iter().zip(text.split(':')).collect::<serde_json::Value>()
    };
    columns.split_whitespace().map(column).collect()
}

/// As PowerShell saves text: UTF-16 with a byte order mark, and CRLF.
pub fn as_powershell_saves(text: &str) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect()
}

#[track_caller]
pub fn assert_has(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "no `{word}` in:\n{text}");
    }
}

#[track_caller]
pub fn wait_until(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "it did not happen within a minute");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// `name` is without its `SIG`.
#[cfg(unix)]
pub fn send_signal(child: &std::process::Child, name: &str) {
    let command = format!("kill -{name} {}", child.id());
    assert!(Command::new("sh").args(["-c", &command]).status().unwrap().success());
}

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::Builder::new().prefix("bqschema").tempdir().unwrap())
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(relative)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
        self
    }

    pub fn table(&self, path: &str, columns: &str) -> &Self {
        self.write(path, format!("{:#}", schema(columns)))
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub fn edit(&self, path: &str, old: &str, new: &str) -> &Self {
        assert_has(&self.read(path), &[old]);
        self.write(path, self.read(path).replace(old, new))
    }

    pub fn remove(&self, path: &str) {
        fs::remove_file(self.path(path)).unwrap();
    }

    pub fn rename(&self, from: &str, to: &str) -> &Self {
        fs::create_dir_all(self.path(to).parent().unwrap()).unwrap();
        fs::rename(self.path(from), self.path(to)).unwrap();
        self
    }

    /// Commits everything in `folder`, which becomes a repository if it is none yet.
    pub fn commit(&self, folder: &str) -> &Self {
        for line in ["init", "add .", "commit --allow-empty -m change"] {
            let mut git = Command::new("git");
            git.args(
                "-c user.name=t -c user.email=t@example.com -c commit.gpgsign=false".split(' '),
            );
            let output = git.args(line.split(' ')).current_dir(self.path(folder)).output().unwrap();
            assert!(output.status.success(), "{output:?}");
        }
        self
    }

    /// The number of each field in a `.proto` file, by its name.
    pub fn numbers(&self, path: &str) -> BTreeMap<String, u32> {
        let field = |line: &str| match line
            .split([' ', ';'])
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()[..]
        {
            [_label, _type, name, "=", number, ..] => Some((name.to_owned(), number.parse().ok()?)),
            _ => None,
        };
        self.read(path).lines().filter_map(field).collect()
    }

    pub fn has(&self, path: &str) -> bool {
        self.path(path).exists()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_bqschema"));
        command.args(arguments).current_dir(self.path("")).env("NO_COLOR", "1");
        command
    }

    /// Runs a command line whose words hold no spaces, and checks its exit code.
    #[track_caller]
    pub fn run(&self, line: &str, code: i32) -> Ran {
        self.run_words(&line.split(' ').collect::<Vec<_>>(), code)
    }

    #[track_caller]
    pub fn run_words(&self, arguments: &[&str], code: i32) -> Ran {
        let output = self.command(arguments).output().unwrap();
        let [out, err] = [&output.stdout, &output.stderr]
            .map(|bytes| String::from_utf8_lossy(bytes).into_owned());
        assert_eq!(output.status.code(), Some(code), "{arguments:?}\n{out}\n{err}");
        Ran { bytes: output.stdout, out, err }
    }
}
