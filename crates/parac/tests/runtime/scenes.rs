//! A C program whose argument names the scene to play.

use crate::{Folder, SOURCES};
use std::fs;

pub struct Scenes {
    pub folder: Folder,
    source: &'static str,
}

#[derive(Debug)]
pub struct Outcome {
    pub status: i32,
    pub output: String,
    pub errors: String,
}

impl Scenes {
    pub fn of(source: &'static str, flags: &str) -> Self {
        let folder = Folder::new();
        folder.run(&format!(
            "cp \"$sources\"/*.[ch] .; $cc {flags} {source} runtime.o -lm -o program"
        ));
        Self { folder, source }
    }

    pub fn play(&self, settings: &str, scene: &str) -> Outcome {
        let script =
            format!("({settings} timeout 100 ./program {scene}) && s=0 || s=$?; echo $s > status");
        let output = self.folder.run(&format!("ulimit -s 8192 -c 0; {script}"));
        let status =
            fs::read_to_string(self.folder.path("status")).unwrap().trim().parse().unwrap();
        let [output, errors] =
            [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        Outcome { status, output, errors }
    }

    pub fn succeeds(&self, threads: &[u32], scene: &str) {
        for threads in threads {
            let outcome = self.play(&format!("PARAC_THREADS={threads}"), scene);
            assert!(
                outcome.status == 0 && outcome.errors.is_empty(),
                "{scene}, {threads}: {outcome:?}"
            );
        }
    }

    /// The program's buffered output must survive too.
    pub fn fails(&self, settings: &str, scene: &str, expected: &[&str]) {
        let outcome = self.play(settings, scene);
        assert!(outcome.status == 1 && outcome.output.starts_with("begun"), "{scene}: {outcome:?}");
        for text in expected.iter().map(|text| self.with_places(text)) {
            assert!(outcome.errors.contains(&text), "{scene} lacks `{text}`: {}", outcome.errors);
        }
    }

    /// Replaces each `<word>` by the file and line of that comment.
    pub fn with_places(&self, text: &str) -> String {
        let name = self.source;
        let source = fs::read_to_string(format!("{SOURCES}/{name}")).unwrap();
        let marks = source.lines().zip(1..).filter_map(|(line, number)| {
            Some((line.split_once("/* ")?.1.split_once(" */")?.0, number))
        });
        marks.fold(text.into(), |text, (word, line)| {
            text.replace(&format!("<{word}>"), &format!("{name}:{line}"))
        })
    }
}
