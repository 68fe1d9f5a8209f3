// marked.min.js is lib/marked.umd.js of the npm package marked 18.4.5, without its source map's address.
// Its licence is ../marked.notice. These are the parts of it that the page uses.

export interface Token {
  type: string;
  raw: string;
  text: string;
  tokens?: Token[];
  depth: number;
  href: string;
  checked: boolean;
  ordered: boolean;
  start: number | "";
  items: Token[];
  header: Token[];
  rows: Token[][];
  align: string | null;
}

declare global {
  const marked: { lexer(source: string): Token[] };
}
