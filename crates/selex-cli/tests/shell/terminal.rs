//! The interactive shell, through a real pseudo-terminal.

use rexpect::ReadUntil;
use rexpect::session::{PtySession, spawn_command};

use crate::{SELEX, Shell};

/// The line editor asks where the cursor is, and waits for the terminal to say.
const CURSOR_QUERY: &str = "\x1b[6n";

struct Terminal(PtySession);

impl Terminal {
    /// Starts the shell on a terminal that is 50 columns wide.
    fn open(shell: &Shell) -> Terminal {
        let mut command = shell.command("sh");
        command.args(["-c", r#"stty cols 50 rows 40; exec "$0""#, SELEX]).env("TERM", "xterm").env_remove("NO_COLOR");
        // This pager marks the lines that it is given, and waits for no key.
        command.env("PAGER", "sed s/^/paged:/");
        let mut terminal = Terminal(spawn_command(command, Some(60_000)).unwrap());
        terminal.until("selex> ");
        terminal
    }

    fn press(&mut self, keys: &str) -> &mut Self {
        self.0.send(keys).and_then(|_| self.0.flush()).unwrap();
        self
    }

    /// What is shown up to and with `text`.
    fn until(&mut self, text: &str) -> String {
        let mut shown = String::new();
        loop {
            let (before, found) =
                self.0.exp_any([text, CURSOR_QUERY].map(|it| ReadUntil::String(it.into())).into()).unwrap();
            shown += &before;
            if found == text {
                // The session gives a character for each byte.
                let bytes: Vec<u8> = (shown + text).chars().map(|byte| byte as u8).collect();
                return String::from_utf8_lossy(&bytes).replace("\r\n", "\n");
            }
            self.press("\x1b[1;1R");
        }
    }

    /// Types a line, and returns what is shown up to `end`, once the next prompt is there.
    fn enter(&mut self, line: &str, end: &str) -> String {
        let shown = self.press(line).press("\r").until(end);
        self.until("selex> ");
        shown
    }
}

#[test]
fn a_statement_spans_lines_and_is_highlighted_timed_and_remembered() {
    let shell = Shell::with_files(&[]);
    let mut terminal = Terminal::open(&shell);
    assert!(terminal.press("SELECT 40\r").until("...> ").contains("\x1b[1;34mSELECT"));
    assert!(terminal.enter("+ 2 AS n;", "1 row in ").contains("│ 42 │"));
    terminal.press("\x04").0.exp_eof().unwrap();
    assert!(Terminal::open(&shell).enter("\x1b[A", "1 row in ").contains("│ 42 │"));
}

#[test]
fn tab_completes_files_views_columns_fields_and_functions() {
    let shell = Shell::with_files(&[("people.jsonl", r#"{"address": {"postcode": "n1"}}"#)]);
    let mut terminal = Terminal::open(&shell);
    terminal.press("CREATE TEMPORARY VIEW customers AS SELECT * FROM 'peo\t").until("people.jsonl'");
    terminal.enter("; SELECT 0;", "1 row in ");
    for (typed, completed) in
        [("SELECT initc", "initcap"), ("addr", "address"), (".pos", "postcode"), (") AS code FROM cust", "customers")]
    {
        terminal.press(typed).press("\t").until(completed);
    }
    assert!(terminal.enter(";", "1 row in ").contains("│ N1   │"));
}

#[test]
fn tables_fit_the_terminal_or_turn_vertical() {
    let shell = Shell::with_files(&[]);
    let mut terminal = Terminal::open(&shell);
    let cut = terminal.enter("SELECT repeat(chr(97), 9) a, repeat('\\u4e0a', 40) b;", "1 row in ");
    assert!(cut.contains(&format!("│ aaaaaaaaa │ {}…  │\n", "上".repeat(16))), "{cut}");
    let vertical = terminal.enter("SELECT t, t, t, t FROM VALUES (repeat('x', 30)) v(t);", "1 row in ");
    assert!(vertical.contains("── row 1 ") && vertical.contains(&format!("t │ {}\n", "x".repeat(30))), "{vertical}");
}

#[test]
fn control_characters_never_arrive_raw() {
    let shell = Shell::with_files(&[]);
    let mut terminal = Terminal::open(&shell);
    let text = "concat(chr(27), ']0;', 'owned', chr(155))";
    terminal.enter(&format!("SELECT {text} t;"), r"\u001b]0;owned\u009b");
    terminal.enter(&format!("SELECT int({text});"), r"\u001b]0;owned\u009b");
    terminal.enter(&format!("\\format csv\rSELECT {text} t;"), r"\u001b]0;owned\u009b");
}

#[test]
fn an_error_or_ctrl_c_ends_the_query_and_keeps_the_session() {
    let shell = Shell::with_files(&[]);
    let mut terminal = Terminal::open(&shell);
    terminal.enter("CREATE TEMPORARY VIEW v AS SELECT 7 * 6 AS answer; SELECT anser FROM v;", "^^^^^");
    // The spinner shows that the query is running.
    terminal.press("SELECT * FROM range(1000000000000) WHERE id < 0;\r").until(" 1s");
    terminal.press("\x03").until("QUERY_CANCELLED");
    terminal.until("selex> ");
    terminal.enter("SELECT * FROM v;", "42");
    terminal.enter("help lpad", "lpad(str, len");
    terminal.press("exit\r").0.exp_eof().unwrap();
}

#[test]
fn a_long_and_wide_result_hides_its_middle_columns_and_is_paged() {
    let columns: Vec<String> = (0..21).map(|number| format!("id + {number} AS c{number}")).collect();
    let query = |rows: usize| format!("SELECT {} FROM range({rows});", columns.join(","));
    let shell = Shell::with_files(&[("short.sql", &query(3)), ("long.sql", &query(500))]);
    let mut terminal = Terminal::open(&shell);
    let short = terminal.enter("SOURCE 'short.sql';", "3 rows in ");
    assert!(short.contains("│ c0 │ c1 │ c2 │ c3 │ … │ c17 │ c18 │ c19 │ c20 │\n"), "{short}");
    assert!(short.contains(r"13 columns not shown (\x shows all)") && !short.contains("paged:"), "{short}");
    let long = terminal.enter("SOURCE 'long.sql';", r"only the first 100 rows (see \rows)");
    assert_eq!(long.matches("paged:").count(), 104);
    terminal.enter(r"\x", "is on");
    assert!(terminal.enter("SOURCE 'short.sql';", "3 rows in ").contains("c10 │ 12\n"));
}

#[test]
fn structs_show_their_field_names_and_long_values_wrap() {
    let shell = Shell::with_files(&[]);
    let mut terminal = Terminal::open(&shell);
    terminal.enter("SELECT array(struct(1 a, struct(NULL c) b)) s;", "[{a: 1, b: {c: NULL}}]");
    terminal.enter(r"\x", "is on");
    let wrapped = terminal.enter("SELECT repeat('x', 50) t;", "1 row in ");
    assert!(wrapped.contains(&format!("t │ {}\n  │ xxxx\n", "x".repeat(46))), "{wrapped}");
}

#[test]
fn tab_completes_a_column_of_a_file_that_is_named_later() {
    let shell = Shell::with_files(&[("t.csv", "postcode\nn1\n")]);
    let mut terminal = Terminal::open(&shell);
    // Ctrl-A and Ctrl-E go to the start and the end of the line.
    terminal.press(" FROM 't.csv'\x01SELECT postc\t").until("postcode");
    assert!(terminal.enter("\x05;", "1 row in ").contains("│ n1       │"));
}

#[test]
fn help_explains_syntax_and_table_functions() {
    let shell = Shell::with_files(&[]);
    let mut terminal = Terminal::open(&shell);
    terminal.enter("help CAST", "TRY_CAST(expr AS type)");
    terminal.enter("help flatten_structs", "each leaf");
    terminal.enter("help convert", ", cast.");
}
