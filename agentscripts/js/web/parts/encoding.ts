import { exception, load } from "../load.ts";
import { bytesOf, concat, isExactText, nameClasses, utf8 } from "../values.ts";

const isContinuation = (byte: number) => (byte & 0xc0) === 0x80;

export class TextEncoder {
  get encoding(): string {
    return "utf-8";
  }

  encode(text = ""): Uint8Array {
    return utf8(`${text}`);
  }

  encodeInto(text: string, target: Uint8Array): { read: number; written: number } {
    const bytes = utf8(`${text}`.slice(0, target.length + 1));
    let written = Math.min(bytes.length, target.length);
    while (isContinuation(bytes[written])) written--;
    target.set(bytes.subarray(0, written));
    return { read: __rssrun.decode(bytes.subarray(0, written)).length, written };
  }
}

/** Returns where the bytes of a last, unfinished character start, or the length if there is none. */
function endOfWholeCharacters(bytes: Uint8Array): number {
  for (let back = 1; back <= Math.min(3, bytes.length); back++) {
    const byte = bytes[bytes.length - back];
    if (isContinuation(byte)) continue;
    const needed = byte > 0xf4 ? 1 : byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : byte >= 0xc2 ? 2 : 1;
    return needed > back ? bytes.length - back : bytes.length;
  }
  return bytes.length;
}

function libraryDecoder(label: string, options: TextDecoderOptions) {
  try {
    return new (load("decoders").TextDecoder)(label, options);
  } catch {
    throw new RangeError(`TextDecoder does not support the encoding "${label}"; it has UTF-8, UTF-16 and Latin-1`);
  }
}

export class TextDecoder {
  readonly fatal: boolean;
  readonly ignoreBOM: boolean;
  readonly #other: ReturnType<typeof libraryDecoder> | undefined;
  #unfinished = new Uint8Array();
  #started = false;

  constructor(label = "utf-8", options?: TextDecoderOptions) {
    this.fatal = Boolean(options?.fatal);
    this.ignoreBOM = Boolean(options?.ignoreBOM);
    if (!/^utf-?8$/i.test(label)) this.#other = libraryDecoder(`${label}`, this);
  }

  get encoding(): string {
    return this.#other?.encoding ?? "utf-8";
  }

  decode(input: unknown = new Uint8Array(), options?: TextDecodeOptions): string {
    const stream = Boolean(options?.stream);
    if (this.#other) return this.#other.decode(bytesOf(input), { stream });
    const bytes = this.#unfinished.length > 0 ? concat([this.#unfinished, bytesOf(input)]) : bytesOf(input);
    const end = stream ? endOfWholeCharacters(bytes) : bytes.length;
    const dropsMark = !this.#started && !this.ignoreBOM;
    this.#unfinished = bytes.slice(end);
    this.#started = stream && (this.#started || end > 0);
    const text = __rssrun.decode(bytes.subarray(0, end));
    if (this.fatal && !isExactText(text, bytes.subarray(0, end))) throw new TypeError("the bytes are not valid UTF-8");
    return dropsMark && text.startsWith("\ufeff") ? text.slice(1) : text;
  }
}

/** Makes a stream that passes on what `convert` returns, unless that is empty. */
function converting<Output extends { length: number }>(convert: (chunk: unknown) => Output, finish: () => Output) {
  const pass = (output: Output, to: { enqueue(output: Output): void }) => {
    if (output.length > 0) to.enqueue(output);
  };
  const { readable, writable } = new (load("streams").TransformStream)<unknown, Output>({
    transform: (chunk, controller) => pass(convert(chunk), controller),
    flush: (controller) => pass(finish(), controller),
  });
  return { readable, writable };
}

export class TextDecoderStream {
  constructor(label?: string, options?: TextDecoderOptions) {
    const decoder = new TextDecoder(label, options);
    const { encoding, fatal, ignoreBOM } = decoder;
    const decode = (chunk: unknown) => decoder.decode(bytesOf(chunk), { stream: true });
    Object.assign(this, { encoding, fatal, ignoreBOM }, converting(decode, () => decoder.decode()));
  }
}

export class TextEncoderStream {
  readonly encoding = "utf-8";

  constructor() {
    let halfPair = "";
    const encode = (chunk: unknown) => {
      const text = `${halfPair}${chunk}`;
      halfPair = /[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : "";
      return utf8(text.slice(0, text.length - halfPair.length));
    };
    Object.assign(this, converting(encode, () => utf8(halfPair)));
  }
}

export function btoa(text: string): string {
  const codes = `${text}`;
  if (/[\u0100-\uffff]/.test(codes)) throw exception("InvalidCharacterError", "btoa takes only Latin-1: encode the text first");
  const bytes = new Uint8Array(codes.length);
  for (let i = 0; i < codes.length; i++) bytes[i] = codes.charCodeAt(i);
  return bytes.toBase64();
}

export function atob(base64: string): string {
  let bytes: Uint8Array;
  try {
    bytes = Uint8Array.fromBase64(`${base64}`);
  } catch (error) {
    throw error instanceof SyntaxError ? exception("InvalidCharacterError", "atob was given text that is not base64") : error;
  }
  const argumentsPerCall = 8192;
  const pieces: string[] = [];
  for (let i = 0; i < bytes.length; i += argumentsPerCall) {
    pieces.push(Reflect.apply(String.fromCharCode, undefined, bytes.subarray(i, i + argumentsPerCall)));
  }
  return pieces.join("");
}

nameClasses({ TextEncoder, TextDecoder, TextEncoderStream, TextDecoderStream });
