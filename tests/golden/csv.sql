-- CSV decides on quotes after trimming the start of a value, and before trimming its end.
SELECT to_csv(named_struct('a', ' 2.50\n', 'b', '\nx', 'c', 'x\t')), to_csv(named_struct('a', 'x ', 'b', 1), map('sep', ' '));
SELECT to_csv(named_struct('a', '#x')), to_csv(named_struct('a', ' #x')), to_csv(named_struct('a', 'x;y'), map('lineSep', ';'));
