-- Title case is not always upper case.
SELECT initcap('ǆem ßeta ᾳ ΟΔΟΣ'), upper('ᾳ ŉ'), lower('İ');

-- Occurrences may overlap, except where they are replaced or split at.
SELECT instr('aaaa', 'aa', 1, 2), instr('aaaa', 'aa', -1, 2), substring_index('aaaa', 'aa', 2), split_part('aaa', 'aa', -1);

-- Java's line ends, word boundaries and classes.
SELECT regexp_replace('a\r\nb\r\n', '(?m)$', '<') = 'a<\r\nb<\r\n<' AS crlf, 'a\u0301' RLIKE 'a\\b', 'É' RLIKE '(?i)\\p{Ll}', ']' RLIKE '[]]';
SELECT regexp_replace('e\u0301', '\\p{InCombiningDiacriticalMarks}+', ''), 'ab' RLIKE '(?x) a # first\n b' AS spaced, 'a' RLIKE '[^b[^a]]';
SELECT 'a' RLIKE 'a{,3}';
SELECT regexp_replace('a', 'a', '$2');

-- A double is rounded by its exact value in format_number, and by its shortest digits in format_string.
SELECT format_number(0.135D, 2), format_number(0.125D, 2), format_number(1.005D, 2), format_string('%.2f', 1.005D);
SELECT format_number(12345, '##0.0#E0'), format_number(-1, '#;(#)'), format_number(0.5, '$#,###.00');
SELECT format_string('%2$s %1$#x %<(08d|%3$-9.1e|', -255Y + 0, 'b', 1250D);
SELECT to_char(-1, 'S$99'), to_char(-1, '99.PR'), to_char(1234, '9,99'), to_number('<1,234>', '9,999PR');
SELECT to_number('1', '9,.9');

-- Decoders.
SELECT unbase64('YW Jj'), try_to_binary('YQ=', 'base64'), from_base32('mfrgg'), url_decode('%ed%a0%80');
SELECT parse_url('http://a_b/', 'HOST'), parse_url('http://a_b/', 'AUTHORITY'), parse_url('http://[::1]:80/', 'HOST');

-- A period ends a sentence only before what looks like another.
SELECT sentences('It costs 5.50. That is e.g. 5% more.');

-- COLLATE wins over a column, and a column over a literal.
SELECT a = 'A', a = 'A' COLLATE UTF8_BINARY, collation(a || 'b') FROM VALUES ('a' COLLATE UTF8_LCASE) t(a);
SELECT a = b FROM VALUES ('a' COLLATE UTF8_LCASE, 'A') t(a, b);
SELECT 'a' COLLATE UNICODE = 'a' COLLATE UTF8_LCASE;
SELECT replace('Straße' COLLATE UNICODE_CI_AI, 'SS', '_'), contains('a\u0308' COLLATE UNICODE, 'a'), 'ä' COLLATE sv > 'z';
SELECT count(DISTINCT a COLLATE UNICODE_CI), count(DISTINCT a COLLATE UNICODE_CI_AI) FROM VALUES ('a'), ('A'), ('á') t(a);
SELECT a FROM VALUES ('b'), ('A'), ('a'), ('B') t(a) ORDER BY a COLLATE UNICODE;
SELECT 'a' COLLATE UNICODE LIKE 'a';
