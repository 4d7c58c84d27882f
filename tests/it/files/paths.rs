//! Which files a path stands for, and what the names of their folders say.

use rstest::rstest;
use selex_tests::shown;

use super::{Folder, reader};

#[rstest]
#[case::folder_and_its_files("**/*.csv", "1; 2")]
#[case::everything("**/*", "1; 2")]
#[case::overlapping_choices("{a,*}.csv", "1; 2")]
#[case::hidden_folder_by_name("_temporary/*/*.csv", "3")]
#[case::hidden_folder_by_its_start(".ipynb*/*.csv", "4")]
fn a_glob_gives_each_file_in_sight_once(#[case] glob: &str, #[case] expected: &str) {
    let folder = Folder::new();
    for (n, name) in (1..).zip(["a.csv", "t.csv/part-0.csv", "_temporary/0/a.csv", ".ipynb_checkpoints/a.csv"]) {
        folder.file(name, format!("n\n{n}\n"));
    }
    assert_eq!(shown(&reader("").load(folder.path(glob)).unwrap()).unwrap(), expected);
}

#[rstest]
#[case(&["2024-01"], "STRING")]
#[case(&["12%3A30"], "STRING")]
#[case(&["2024-01-02", "2024-02"], "STRING")]
#[case(&["2024-01-02"], "DATE")]
#[case(&["2024-01-02", "2024-01-02 03%3A04%3A05.5", "__HIVE_DEFAULT_PARTITION__"], "TIMESTAMP")]
fn a_partition_is_a_time_only_if_it_is_spelled_out(#[case] values: &[&str], #[case] expected: &str) {
    let folder = Folder::new();
    values.iter().for_each(|value| _ = folder.file(&format!("k={value}/a.csv"), "n\n1\n"));
    assert_eq!(reader("").load(folder.path("")).unwrap().schema().to_ddl(), format!("n STRING,k {expected}"));
}
