//! The commands, as a user types them. Each test is a few shell lines in a folder of its own.

mod advice;
mod builds;
mod cache;
mod cc;
mod commands;
mod equations;
mod faults;
mod goals;
mod install;
mod knowledge;
mod language;
mod namesakes;
mod projects;
mod verify;
mod view;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

const MATMUL: &str = include_str!("../../../../examples/matmul.c");

struct Project {
    root: TempDir,
}

#[derive(Debug, PartialEq, Eq)]
struct Outcome {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Project {
    /// A folder that holds these files and `matmul.c`.
    fn with(files: &[(&str, &str)]) -> Self {
        let project = Self { root: TempDir::new().unwrap() };
        for folder in ["work", "tmp"] {
            fs::create_dir(project.root.path().join(folder)).unwrap();
        }
        for (name, text) in files.iter().chain(&[("matmul.c", MATMUL)]) {
            fs::write(project.path(name), text).unwrap();
        }
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root.path().join("work").join(name)
    }

    fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap()).into()
    }

    /// Runs a script that stops at its first failure, and checks that no temporary file is left.
    #[track_caller]
    fn shell(&self, script: &str) -> Outcome {
        let built = Path::new(env!("CARGO_BIN_EXE_parac")).parent().unwrap();
        let temporary = self.root.path().join("tmp");
        let output = Command::new("timeout")
            .args(["300", "bash", "-ec", script])
            .current_dir(self.path(""))
            .env("PATH", format!("{}:{}", built.display(), std::env::var("PATH").unwrap()))
            .env("PARAC_CC", "gcc")
            .env("TMPDIR", &temporary)
            .stdin(Stdio::null())
            .output()
            .unwrap();
        let left: Vec<_> = fs::read_dir(temporary).unwrap().collect();
        assert!(left.is_empty(), "{script} left {left:?}");
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into();
        Outcome {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    /// The standard output of a script that must succeed.
    #[track_caller]
    fn succeeds(&self, script: &str) -> String {
        let Outcome { code, stdout, stderr } = self.shell(script);
        assert_eq!(code, Some(0), "{script}\n{stdout}\n{stderr}");
        stdout
    }

    /// Checks that a script exits with 1 and says this.
    #[track_caller]
    fn fails(&self, script: &str, message: &str) {
        let Outcome { code, stdout, stderr } = self.shell(script);
        assert_eq!(code, Some(1), "{script}\n{stdout}\n{stderr}");
        assert_has(&(stdout + &stderr), message);
    }

    /// What `matmul.c` prints at size 50.
    fn serial_product(&self) -> String {
        self.succeeds("gcc -O2 matmul.c -o serial; ./serial 50")
    }
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no `{part}` in:\n{text}");
}
