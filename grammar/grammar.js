/**
 * @file Learning tasks: clingo's ASP with the directives of ILASP and FastLAS.
 * @license MIT
 */

/// <reference types="tree-sitter-cli/dsl" />

/** Loosest first, as in clingo. */
const BINARY_OPERATORS = [['..'], ['^'], ['?'], ['&'], ['+', '-'], ['*', '/', '\\'], ['**']];
const UNARY = BINARY_OPERATORS.length + 1;

/** @type {(item: RuleOrLiteral, separator: RuleOrLiteral) => SeqRule} */
const separated = (item, separator) => seq(item, repeat(seq(separator, item)));

/** @type {(item: RuleOrLiteral) => SeqRule} */
const commas = (item) => separated(item, ',');

/** @type {(words: string[]) => RuleOrLiteral} */
const oneOf = (words) => (words.length > 1 ? choice(...words) : words[0]);

/** @type {($: GrammarSymbols<string>, ...keywords: string[]) => AliasRule} */
const directive = ($, ...keywords) => alias(oneOf(keywords), $.directive);

/** @type {($: GrammarSymbols<string>, element: RuleOrLiteral) => SeqRule} */
const aggregate = ($, element) =>
  seq(
    optional(seq(field('left', $._term), optional($.relation))),
    choice(
      // Old ILASP tasks separate a choice's atoms with commas.
      seq('{', optional(separated($._element, choice(';', ','))), '}'),
      seq($.aggregate_function, '{', optional(separated(element, ';')), '}'),
    ),
    optional(seq(optional($.relation), field('right', $._final_term))),
  );

/** @type {(quote: string, content: RegExp, $: GrammarSymbols<string>) => SeqRule} */
const quoted = (quote, content, $) =>
  seq(quote, optional(alias(token.immediate(prec(2, content)), $.code)), token.immediate(quote));

/** @type {(operand: RuleOrLiteral) => PrecRule} */
const buildUnary = (operand) => prec(UNARY, seq(choice('-', '~'), operand));

/** @type {(operand: RuleOrLiteral) => ChoiceRule} */
const buildBinary = (operand) =>
  choice(
    ...BINARY_OPERATORS.map((operators, level) =>
      (operators[0] === '**' ? prec.right : prec.left)(
        level + 1,
        seq(operand, field('operator', oneOf(operators)), operand),
      ),
    ),
  );

/** A dot with no space before it. After an integer it is a decimal point or ends the statement. */
const ADJACENT_DOT = alias(token.immediate('.'), '.');
const DOT = choice('.', ADJACENT_DOT);

/** A token cannot be recursive, so block comments nest only to this depth. */
const MAX_COMMENT_DEPTH = 8;

/**
 * As in clingo, a `%` inside a block comment hides the rest of its line.
 * @type {(depth: number) => SeqRule}
 */
const buildBlockComment = (depth) =>
  seq(
    '%*',
    repeat(
      choice(
        /\**[^%*]/,
        /%([^*\r\n][^\r\n]*)?[\r\n]/,
        ...(depth > 1 ? [buildBlockComment(depth - 1)] : []),
      ),
    ),
    /\*+%/,
  );

export default grammar({
  name: 'las',

  extras: ($) => [/\s/, $.comment, $.block_comment],
  word: ($) => $.identifier,
  reserved: { global: (_) => ['not'] },
  // Only the tokens after it decide whether `1.0` is a decimal, which it is not in `0{a}1.0{b}1.`
  conflicts: ($) => [[$._final_term, $._final_decimal]],
  inline: ($) => [$._primary_term, $._arguments, $._guarded_by_body, $._conditions, $._sign],

  rules: {
    source_file: ($) =>
      repeat(
        choice($._asp_statement, $.listed_rule, $.example, $.ordering, $.mode, $.setting, $.embedded),
      ),

    // The directives of a task

    listed_rule: ($) => seq(field('cost', $._term), '~', choice($.rule, $.weak_constraint)),

    example: ($) =>
      seq(
        directive($, '#pos', '#neg', '#best', '#predict', '#opt'),
        '(',
        optional(seq(field('id', choice($._term, $.label)), ',')),
        field('inclusions', $.atom_set),
        ',',
        field('exclusions', $.atom_set),
        optional(seq(',', $.context)),
        ')',
        '.',
      ),
    label: ($) => seq(field('id', $._term), '@', field('penalty', $._term)),
    atom_set: ($) => seq('{', optional(commas($.atom)), '}'),
    context: ($) => seq('{', repeat($._asp_statement), '}'),

    ordering: ($) =>
      seq(
        directive($, '#brave_ordering', '#cautious_ordering', '#optimal_ordering'),
        '(',
        choice($._term, $.label),
        ',',
        choice(
          seq($._comparand, optional(seq(',', $.relation))),
          seq($._comparand, ',', $._comparand, optional(seq(',', $.relation))),
        ),
        ')',
        '.',
      ),
    _comparand: ($) => choice($._term, $.costs),
    costs: ($) => seq('[', optional(commas($.cost)), ']'),
    cost: ($) => seq($._term, optional(seq('@', $._term))),

    mode: ($) =>
      seq(
        directive($, '#modeh', '#modeha', '#modeb', '#modec', '#modeo'),
        '(',
        optional(seq(field('recall', $.integer), ',')),
        $._literal,
        optional(seq(',', $.mode_options)),
        ')',
        '.',
      ),
    mode_options: ($) => seq('(', optional(commas($.identifier)), ')'),

    setting: ($) =>
      seq(
        directive(
          $,
          '#constant',
          '#weight',
          '#modem',
          '#predicate',
          '#maxv',
          '#maxp',
          '#minhl',
          '#maxhl',
          '#max_penalty',
          '#disallow_multiple_head_variables',
          '#ground_without_replacement',
        ),
        optional(seq('(', optional(commas($._term)), ')')),
        '.',
      ),

    embedded: ($) =>
      seq(directive($, '#bias', '#final_bias', '#inject'), '(', $.program_string, ')', '.'),
    program_string: ($) => choice(quoted('"', /([^"\\]|\\(.|\n))+/, $), quoted("'", /[^']+/, $)),

    // clingo's statements

    _asp_statement: ($) =>
      choice(
        $.rule,
        $.weak_constraint,
        $.const,
        $.show,
        $.defined,
        $.external,
        $.optimize,
        $.heuristic,
        $.project,
        $.edge,
        $.include,
        $.program,
        $.script,
      ),

    rule: ($) =>
      choice(
        seq(field('head', $._head), DOT),
        seq(optional(field('head', $._head)), ':-', optional($.body), DOT),
      ),
    weak_constraint: ($) => seq(':~', optional($.body), DOT, '[', $.weighted_tuple, ']'),
    weighted_tuple: ($) =>
      seq(
        field('weight', $._term),
        optional(seq('@', field('level', $._term))),
        repeat(seq(',', $._term)),
      ),

    const: ($) =>
      seq(
        directive($, '#const'),
        field('name', $.identifier),
        '=',
        $._final_term,
        DOT,
        optional(seq('[', choice('default', 'override'), ']')),
      ),
    show: ($) => seq(directive($, '#show'), choice('.', seq($._final_term, $._guarded_by_body))),
    defined: ($) => seq(directive($, '#defined'), $._final_term, DOT),
    external: ($) =>
      seq(directive($, '#external'), $.atom, $._guarded_by_body, optional(seq('[', $._term, ']'))),
    optimize: ($) =>
      seq(
        directive($, '#minimize', '#minimise', '#maximize', '#maximise'),
        '{',
        optional(separated($.optimize_element, ';')),
        '}',
        '.',
      ),
    optimize_element: ($) => seq($.weighted_tuple, optional($._conditions)),
    heuristic: ($) =>
      seq(directive($, '#heuristic'), $.atom, $._guarded_by_body, '[', $.weighted_tuple, ']'),
    project: ($) => seq(directive($, '#project'), $._final_term, $._guarded_by_body),
    edge: ($) =>
      seq(
        directive($, '#edge'),
        '(',
        separated(seq($._term, ',', $._term), ';'),
        ')',
        $._guarded_by_body,
      ),
    include: ($) =>
      seq(directive($, '#include'), choice($.string, seq('<', $.identifier, '>')), '.'),
    program: ($) =>
      seq(
        directive($, '#program'),
        field('name', $.identifier),
        optional(seq('(', optional(commas($.identifier)), ')')),
        '.',
      ),
    script: ($) =>
      seq(
        choice(
          seq(directive($, '#script'), '(', field('language', $.identifier), ')'),
          directive($, '#ilasp_script'),
        ),
        optional(alias($._script_code, $.code)),
        alias(token(prec(2, '#end.')), $.directive),
      ),
    _script_code: (_) => repeat1(token.immediate(prec(2, /[^#]+|#/))),
    _guarded_by_body: ($) => seq(optional(seq(':', optional($.body))), DOT),

    // Heads and bodies

    _head: ($) => choice($._element, $.disjunction, alias($._head_aggregate, $.aggregate)),
    disjunction: ($) => seq($._element, repeat1(seq(choice(';', '|', ','), $._element))),
    _head_aggregate: ($) => aggregate($, alias($._head_aggregate_element, $.aggregate_element)),
    _head_aggregate_element: ($) =>
      seq(optional(commas($._term)), ':', $._literal, optional($._conditions)),

    body: ($) =>
      separated(
        choice($._element, $.aggregate, alias($._negated_aggregate, $.negation)),
        choice(',', ';'),
      ),
    aggregate: ($) => aggregate($, $.aggregate_element),
    _negated_aggregate: ($) => seq($._sign, $.aggregate),
    aggregate_element: ($) => choice($._conditions, seq(commas($._term), optional($._conditions))),
    aggregate_function: (_) => token(choice('#count', '#sum', '#sum+', '#min', '#max')),

    _element: ($) => choice($._literal, $.conditional),
    conditional: ($) => prec.right(seq($._literal, ':', optional($.conditions))),
    _conditions: ($) => seq(':', optional($.conditions)),
    conditions: ($) => prec.right(commas($._literal)),

    _literal: ($) => choice($.atom, $.comparison, $.boolean, $.negation),
    negation: ($) => seq($._sign, choice($.atom, $.comparison, $.boolean)),
    _sign: (_) => seq('not', optional('not')),
    comparison: ($) => seq($._term, repeat1(seq($.relation, $._final_term))),
    relation: (_) => token(choice('<', '<=', '=', '==', '!=', '<>', '>', '>=')),
    boolean: (_) => token(choice('#true', '#false')),
    atom: ($) =>
      seq(
        optional('-'),
        choice(
          seq(field('name', $.identifier), optional($._arguments)),
          seq(field('name', $.variable), $._arguments),
        ),
      ),

    // Terms

    _term: ($) => choice($._primary_term, $.decimal, $.unary, $.binary),
    // A term that can end a statement. A decimal in it is three tokens, so that its dot can be that end.
    _final_term: ($) =>
      choice(
        $._primary_term,
        alias($._final_decimal, $.decimal),
        alias($._final_unary, $.unary),
        alias($._final_binary, $.binary),
      ),
    _final_decimal: ($) =>
      prec.dynamic(1, seq(alias($.integer, 'digits'), ADJACENT_DOT, token.immediate(/[0-9]+/))),
    _final_unary: ($) => buildUnary($._final_term),
    _final_binary: ($) => buildBinary($._final_term),
    _primary_term: ($) =>
      choice(
        $.identifier,
        $.function,
        $.script_call,
        $.tuple,
        $.variable,
        $.anonymous,
        $.integer,
        $.string,
        $.extreme,
        $.absolute,
      ),
    function: ($) => seq(field('name', $.identifier), $._arguments),
    script_call: ($) => seq('@', field('name', $.identifier), optional($._arguments)),
    _arguments: ($) => seq('(', separated(optional(commas($._term)), ';'), ')'),
    tuple: ($) => seq('(', separated(seq(optional(commas($._term)), optional(',')), ';'), ')'),
    unary: ($) => buildUnary($._term),
    absolute: ($) => seq('|', separated($._term, ';'), '|'),
    binary: ($) => buildBinary($._term),

    identifier: (_) => /_*[a-z][A-Za-z0-9_']*/,
    variable: (_) => /_*[A-Z][A-Za-z0-9_']*/,
    anonymous: (_) => '_',
    integer: (_) => /[0-9]+|0x[0-9A-Fa-f]+|0o[0-7]+|0b[01]+/,
    decimal: (_) => /[0-9]+\.[0-9]+/,
    // A string ends with its line, so one stray quote spoils one statement.
    string: (_) => /"([^"\\\r\n]|\\[^\r\n])*"|'[^'\r\n]*'/,
    extreme: (_) => token(choice('#inf', '#infimum', '#sup', '#supremum')),

    comment: (_) => /(%|#!)[^\r\n]*/,
    block_comment: (_) => token(prec(1, buildBlockComment(MAX_COMMENT_DEPTH))),
  },
});
