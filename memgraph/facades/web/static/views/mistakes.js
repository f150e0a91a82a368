// Where a query that the server refused goes wrong. For a bracket or a quote, the parser's own place is far past it.

const PIECE = /"""(?:[^\\]|\\.)*?"""|'''(?:[^\\]|\\.)*?'''|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|<[^<>"{}|^`\\\s]*>|\\.|#[^\n]*|[?$]?[\w-]+:?|[^]/gs;
const OPENER = new Map([["}", "{"], [")", "("], ["]", "["]]);

/** `from` and `to` in the text, its `line` and `column`, and a `hint` where the message lacks one. Null if unknown. */
export function findMistake(text, message) {
  const pieces = [...text.matchAll(PIECE)].map((match) => ({ piece: match[0], from: match.index, to: match.index + match[0].length }));
  const prefix = message.match(/the prefix (\S+:) is not declared/)?.[1];
  const found = openQuote(pieces) ?? pieces.find(({ piece }) => piece === prefix) ?? unpaired(pieces) ?? parsersPlace(text, pieces, message);
  if (!found) return null;
  const lines = text.slice(0, found.from).split("\n");
  return { ...found, line: lines.length, column: [...lines.at(-1)].length + 1 };
}

function openQuote(pieces) {
  const found = pieces.find(({ piece }) => piece === '"' || piece === "'");
  return found && { ...found, hint: `this ${found.piece} is not closed on its line` };
}

function unpaired(pieces) {
  const open = [];
  const unclosed = (bracket) => ({ ...bracket, hint: `this ${bracket.piece} is never closed` });
  const amount = (character) => pieces.filter(({ piece }) => piece === character).length;
  for (const bracket of pieces) {
    const opener = OPENER.get(bracket.piece);
    if ([...OPENER.values()].includes(bracket.piece)) open.push(bracket);
    else if (opener && open.at(-1)?.piece === opener) open.pop();
    else if (opener && open.length && amount(opener) >= amount(bracket.piece)) return unclosed(open.at(-1));
    else if (opener) return { ...bracket, hint: `this ${bracket.piece} has no ${opener} before it` };
  }
  return open.length ? unclosed(open.at(-1)) : null;
}

function parsersPlace(text, pieces, message) {
  const [, line, column] = message.match(/at line (\d+), column (\d+)/) ?? [];
  if (!line) return null;
  const offset = text.split("\n").slice(0, line - 1).reduce((sum, earlier) => sum + earlier.length + 1, column - 1);
  return pieces.findLast(({ piece, from }) => from <= offset && piece.trim());
}
