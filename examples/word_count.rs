//! Counts the words in a file, or in all files of a folder.
//!
//! ```sh
//! cargo run --release --no-default-features --example word_count -- README.md
//! ```
//!
//! With a second path the counts go to files in that folder, exactly once. It takes Tidelink's arguments, so
//! `-n 2 -p 0` and `-n 2 -p 1` run it as two processes.

use tidelink::Error;
use tidelink::prelude::*;

fn main() -> tidelink::Result<()> {
    let env = Environment::from_args()?;
    let paths = env.args();
    let ([input] | [input, _]) = &paths[..] else {
        return Err(Error::invalid("usage: word_count INPUT [OUTPUT_FOLDER]"));
    };
    let counts = env
        .source(FileSource::new(input, Format::lines()))
        .flat_map(|line| {
            let words = line.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
            words.map(str::to_lowercase).collect::<Vec<_>>()
        })
        .key_by(String::clone)
        .sum(|_| 1_u64)
        .uid("counts");
    match paths.get(1) {
        Some(folder) => counts.sink(FileSink::new(folder, Format::csv())),
        None => counts.map(|(word, count)| format!("{word} {count}")).print_lines(),
    };
    env.execute().map(drop)
}
