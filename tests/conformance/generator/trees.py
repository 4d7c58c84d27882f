"""Well-typed trees of nested calls, since faults hide where functions meet.

The rules are templates, by the kind of value that they give. A kind is a pool's name, `[kind]` or `<key,kind>`.
A hole of a kind that has rules is filled with a smaller tree, and any other with a column or a constant.
`{T, U -> V}` is a lambda. In a rule's own kind, T is bound by what is wanted; other capitals are drawn from FAMILIES.
"""

import re
from functools import cache
from random import Random

from .templates import HOLE, expansions
from .values import COLUMN_NAMES, Pool, pool_named

INTEGRAL = ["tiny", "short", "int", "int", "long"]
NUMERIC = [*INTEGRAL, "float", "double", "double", "dec", "dec"]
SCALAR = [*NUMERIC, "bool", "bool", "str", "str", "str", "bin", "date", "ts", "ntz", "ym", "dt"]
ORDERED = [*SCALAR, "str", "int", "rec", "[int]", "[str]"]
EVERY = [*ORDERED, "str", "bool", "[double]", "[dec]", "[date]", "[rec]", "[[int]]", "<key,int>", "<key,[str]>"]

FAMILIES = {
    "I": INTEGRAL,
    "N": NUMERIC,
    "M": [*NUMERIC, "numstr"],
    "D": ["date", "ts", "ntz", "datestr"],
    "S": SCALAR,
    "U": ORDERED,
    "A": EVERY,
    "E": ["int", "str", "double", "dec", "date", "rec"],
}

# The pools that a kind's leaves come from, where they are not just the pool of its name.
LEAVES = {
    "int": ["int", "small", "small", "shift"],
    "double": ["double", "exact"],
    "dec": ["dec5", "dec10", "dec10", "dec20", "dec28", "dec38"],
    "str": ["str", "str", "sub", "numstr", "cased"],
    "ym": ["ym", "months"],
    "dt": ["dt", "days", "hours"],
}

RULES = {
    "T": """
        if({bool}, {T}, {T}); CASE WHEN {bool} THEN {T} WHEN {bool} THEN {T} END; coalesce|nvl({T}, {T});
        CASE {U} WHEN {U} THEN {T} ELSE {T} END; nvl2({A}, {T}, {T}); try_element_at|element_at|get({[T]}, {pos});
        {[T]}[{few}]; try_element_at({<key,T>}, {key}); named_struct('x', {T}, 'y', {A}).x""",
    "bool": """
        ({U} = {U}); ({U} < {U}); ({U} >= {U}); ({U} <=> {U}); ({N} > {M}); ({N} != {M}); ({D} <= {ts});
        ({bool} AND {bool}); ({bool} OR {bool}); (NOT {bool}); ({A} IS NULL); ({A} IS NOT NULL); isnan({double});
        ({U} IN ({U}, {!U})); ({N} NOT IN ({!N}, {!M}, {!N})); ({S} BETWEEN {S} AND {S}); ({bool} IS NOT TRUE);
        ({str} LIKE {like}); ({str} ILIKE {!like}); ({str} RLIKE {!regex}); contains|startswith|endswith({str}, {str});
        array_contains({[E]}, {E}); arrays_overlap({[E]}, {[E]}); exists|forall({[E]}, {E -> bool});
        map_contains_key({<key,E>}, {str}); CAST|TRY_CAST({M} AS BOOLEAN); nullif({bool}, {bool})""",
    "tiny": "CAST|TRY_CAST({M} AS TINYINT); ({tiny} + {tiny}); ({tiny} * {tiny}); abs|negative({tiny}); (~ {tiny})",
    "short": "CAST|TRY_CAST({M} AS SMALLINT); ({short} - {tiny}); ({short} % {short}); round({short}, {!scale})",
    "int": """
        ({int} + {int}); ({int} - {short}); ({int} * {int}); ({int} % {int}); (- {int}); ({int} & {int});
        abs|bit_count({int}); pmod|try_add|try_multiply|try_mod|greatest|least|nullif({int}, {int});
        shiftleft|shiftright({int}, {bit}); CAST|TRY_CAST({M} AS INT); TRY_CAST({str} AS INT); CAST({bool} AS INT);
        length|octet_length|ascii({str}); instr|levenshtein|find_in_set({str}, {str}); regexp_count({str}, {!regex});
        year|month|day|dayofweek|weekofyear|hour|minute({D}); datediff({D}, {date}); size|array_size({[E]});
        cardinality({<key,E>}); hash({A}, {S}); array_max|array_min({[int]}); {rec}.p; json_array_length({json});
        aggregate({[int]}, 0, {int, int -> int}); try_variant_get({variant}, {!path}, 'int');
        from_json({json}, 'a INT').a""",
    "long": """
        ({long} + {I}); ({long} * {I}); ({long} - {long}); ({I} div {I}); ({dec} div {dec}); ({long} ^ {I});
        CAST|TRY_CAST({M} AS BIGINT); CAST({ts} AS BIGINT); ceil|floor({double}); unix_timestamp({D}); crc32({bin});
        unix_millis|unix_micros({ts}); timestampdiff({!step}, {ts}, {ts}); xxhash64({A}); array_position({[E]}, {E});
        try_subtract|greatest({long}, {I}); reduce({[I]}, 0L, {long, I -> long})""",
    "float": "CAST({M} AS FLOAT); ({float} + {float}); ({float} * {float}); (- {float}); round({float}, {!scale})",
    "double": """
        ({double} + {M}); ({double} - {N}); ({M} * {double}); ({I} / {I}); ({double} / {M}); ({double} % {N});
        CAST|TRY_CAST({M} AS DOUBLE); TRY_CAST({str} AS DOUBLE); sqrt|rint|signum({N}); abs({double});
        round|bround({double}, {!scale}); nanvl|greatest|least|try_divide|pmod|nullif({double}, {N});
        months_between({D}, {ts}); array_max({[double]}); aggregate({[N]}, 0D, {double, N -> double});
        try_variant_get({variant}, {!path}, 'double')""",
    "dec": """
        ({dec} + {dec}); ({dec} - {I}); ({dec} * {dec}); ({I} * {dec}); ({dec} / {dec}); ({dec} / {I}); ({dec} % {dec});
        ({dec} * 1.07); (100 - {dec}); (- {dec}); abs|ceil|floor({dec}); round|bround|ceil|floor({dec}, {!scale});
        CAST|TRY_CAST({M} AS DECIMAL(12,3)); CAST({N} AS DECIMAL(38,6)); extract(SECOND FROM {ts});
        try_add|try_divide|try_multiply|pmod|greatest|coalesce|nullif({dec}, {dec}); if({bool}, {dec}, {I})""",
    "str": """
        CAST({A} AS STRING); CAST({S} AS STRING); CAST({N} AS STRING); ({str} || {S}); concat({str}, {str}, {str});
        concat_ws({sub}, {str}, {[str]}, {S}); upper|lower|initcap|trim|ltrim|reverse|soundex|url_encode|mask({str});
        substr({str}, {int}); substring({str}, {pos}, {int}); left|right({str}, {int}); repeat({str}, {few});
        lpad|rpad({str}, {small}, {str}); replace|translate({str}, {str}, {sub}); btrim|nullif|least({str}, {str});
        substring_index|split_part({str}, {sub}, {pos}); regexp_replace({str}, {!regex}, {!repl});
        regexp_extract({str}, {!regex}, 0); overlay({str}, {str}, {small}); elt({few}, {str}, {S}); typeof({A});
        hex|base64|md5({bin}); hex|bin({I}); format_number({N}, {few}); format_string('%s/%s', {N}, {str});
        date_format({D}, {!outfmt}); from_unixtime({epoch}); dayname({date}); array_join({[str]}, {sub}); {rec}.q;
        aggregate({[E]}, '', {str, E -> str}); to_json(named_struct('v', {A})); to_json({[E]});
        get_json_object({json}, {!path}); try_variant_get({variant}, {!path}, 'string'); schema_of_variant({variant});
        from_json({json}, 'a STRING, b STRING').b; coalesce({str}, {!str}); to_csv(struct({S}, {N}))""",
    "bin": """
        CAST({str} AS BINARY); encode({str}, 'UTF-8'); concat({bin}, {bin}); unhex(hex({str}));
        unbase64(base64({bin}))""",
    "date": """
        CAST|TRY_CAST({D} AS DATE); TRY_CAST(CAST({D} AS STRING) AS DATE); date_add|date_sub|add_months({D}, {shift});
        ({date} + {short}); ({date} - {ym}); last_day|to_date({D}); trunc({D}, {trunc}); next_day({date}, {weekday});
        make_date({year}, {month}, {int}); greatest|nullif({date}, {date}); from_json({json}, 'd DATE').d""",
    "ts": """
        CAST|TRY_CAST({D} AS TIMESTAMP); CAST({int} AS TIMESTAMP); ({ts} + {dt}); ({ts} - {ym}); ({date} + {hours});
        date_trunc({trunc}, {D}); timestampadd({!step}, {shift}, {ts}); timestamp_seconds|timestamp_millis({int});
        from_utc_timestamp|to_utc_timestamp({ts}, {zone}); try_to_timestamp(CAST({D} AS STRING)); least({ts}, {date});
        try_add({ts}, {dt}); coalesce({ntz}, {ts})""",
    "ntz": """
        CAST({D} AS TIMESTAMP_NTZ); ({ntz} - {dt}); ({ntz} + {ym}); convert_timezone({zone}, {zone}, {ntz});
        timestampadd({!step}, {shift}, {ntz}); greatest({ntz}, {date})""",
    "ym": "({ym} + {ym}); ({ym} * {N}); ({ym} / {N}); abs|negative({ym}); make_ym_interval({small}, {int})",
    "dt": """
        ({ts} - {ts}); ({date} - {date}); ({ntz} - {D}); ({dt} - {dt}); ({dt} * {N}); ({dt} / {N}); abs({dt});
        make_dt_interval({shift}, {int}); CAST({dt} AS INTERVAL HOUR)""",
    "rec": """
        named_struct('p', {int}, 'q', {str}); CAST(struct({M}, {S}) AS STRUCT<p: INT, q: STRING>);
        from_json(to_json({rec}), 'p INT, q STRING'); from_csv(concat_ws(',', {int}, {sub}), 'p INT, q STRING')""",
    "json": """
        to_json(named_struct('a', {A}, 'b', {A})); to_json(map({key}, {A})); to_json(array({A}, NULL));
        to_json({variant}); get_json_object({json}, {!path}); concat('[', {json}, ',', {json}, ']')""",
    "variant": """
        try_parse_json({json}); CAST({N} AS VARIANT); CAST({str} AS VARIANT); try_variant_get({variant}, {!path});
        to_variant_object(named_struct('a', {E}, 'b', {[E]}))""",
    "[T]": """
        array({T}, {T}); array({T}, {T}, {T}); array_repeat({T}, {few}); concat({[T]}, {[T]}); flatten({[[T]]});
        reverse|array_compact|array_distinct|array_sort|sort_array({[T]}); slice({[T]}, {pos}, {few});
        array_append|array_prepend|array_remove({[T]}, {T}); array_union|array_intersect|array_except({[T]}, {[T]});
        array_insert({[T]}, {pos}, {T}); transform({[E]}, {E -> T}); transform({[T]}, {T -> T});
        transform({[T]}, {T, int -> T}); filter({[T]}, {T -> bool}); filter({[T]}, {T, int -> bool});
        zip_with({[T]}, {[E]}, {T, E -> T}); map_values({<key,T>})""",
    "[int]": """
        sequence({small}, {small}); TRY_CAST({[str]} AS ARRAY<INT>); CAST({[N]} AS ARRAY<INT>); {[rec]}.p;
        from_json({json}, 'b ARRAY<INT>').b; array_sort({[int]}, (l, r) -> int(sign(nvl(r, 0) - nvl(l, 0))))""",
    "[str]": """
        split({str}, {!regex}); regexp_extract_all({str}, {!regex}, 0); map_keys({<key,E>}); json_object_keys({json});
        CAST({[E]} AS ARRAY<STRING>); from_json({json}, 'ARRAY<STRING>'); {[rec]}.q""",
    "<key,T>": """
        map({key}, {T}); map('a', {T}, 'b', {T}); map_concat({<key,T>}, map('z', {T}));
        map_from_arrays(array('a', 'c'), array({T}, {T})); map_from_entries(map_entries({<key,T>}));
        map_filter({<key,T>}, {str, T -> bool}); transform_values({<key,E>}, {str, E -> T});
        transform_keys({<key,T>}, {str, T -> str}); map_zip_with({<key,T>}, {<key,E>}, {str, T, E -> T})""",
}

Rule = tuple[str, str]
"""A template, and the kind that its T stands for."""

Scope = list[tuple[str, str]]
"""The lambda parameters in reach, each as its name and kind."""


class Tree:
    """One random expression, and the pools of the columns that it reads."""

    def __init__(self, r: Random) -> None:
        self.r = r
        self.columns: list[Pool] = []

    def grow(self) -> str:
        return self.branch(self.r.choice(EVERY), self.r.choice([2, 2, 3, 3, 4]), [])

    def branch(self, kind: str, depth: int, scope: Scope) -> str:
        """An expression that is `depth` calls deep along one of its arguments, and no deeper along the others."""
        r = self.r
        rules = rules_for(kind)
        if depth == 0 or not rules:
            return self.leaf(kind, scope)
        template, bound = r.choice(rules if r.random() < 0.75 else matching("T", kind))
        chosen = {letter: r.choice(family) for letter, family in FAMILIES.items()} | {"T": bound}
        holes = {
            hole.start(): re.sub("[A-Z]", lambda letter: chosen[letter[0]], hole[2]) for hole in HOLE.finditer(template)
        }
        deepest = r.choice([at for at, wanted in holes.items() if "->" in wanted or rules_for(wanted)] or [0])

        def fill(hole: re.Match[str]) -> str:
            wanted = holes[hole.start()]
            below = depth - 1 if hole.start() == deepest else r.randrange(depth) * (r.random() < 0.6)
            if hole[1]:
                return self.pool(wanted).draw(r)
            return self.function(wanted, below, scope) if "->" in wanted else self.branch(wanted, below, scope)

        return HOLE.sub(fill, template)

    def function(self, signature: str, depth: int, scope: Scope) -> str:
        kinds, result = signature.split(" -> ")
        parameters = [(f"x{len(scope) + i}", kind) for i, kind in enumerate(kinds.split(", "))]
        names = ", ".join(name for name, _ in parameters)
        body = self.branch(result, depth if scope else max(depth, 1), scope + parameters)
        return f"({names}) -> {body}" if len(parameters) > 1 else f"{names} -> {body}"

    def leaf(self, kind: str, scope: Scope) -> str:
        r = self.r
        if (parameters := [name for name, of in scope if of == kind]) and r.random() < 0.85:
            return r.choice(parameters)
        pool = self.pool(kind)
        if pool in self.columns and r.random() < 0.4:
            return COLUMN_NAMES[self.columns.index(pool)]
        if len(self.columns) == len(COLUMN_NAMES) or (self.columns and r.random() < 0.3):
            return pool.draw(r) if r.random() < 0.95 else f"CAST(NULL AS {pool.type})"
        self.columns.append(pool)
        return COLUMN_NAMES[len(self.columns) - 1]

    def pool(self, kind: str) -> Pool:
        return pool_named(re.sub(r"\w+", lambda name: self.r.choice(LEAVES.get(name[0], [name[0]])), kind))


@cache
def rules_for(kind: str) -> list[Rule]:
    """The rules that give this kind in particular."""
    return [rule for pattern in RULES if pattern != "T" for rule in matching(pattern, kind)]


@cache
def matching(pattern: str, kind: str) -> list[Rule]:
    match = re.fullmatch(re.escape(pattern).replace("T", "(.+)"), kind)
    return [(template, match[match.re.groups]) for template in expansions(RULES[pattern])] if match else []
