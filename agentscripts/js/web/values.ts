// Conversions that the web's interfaces share.

/** Converts to a string that UTF-8 can carry. */
export const wellFormed = (value: unknown): string => `${value}`.toWellFormed();

export const utf8 = (text: string): Uint8Array<ArrayBuffer> => new Uint8Array(__rssrun.encode(text));

/** Tells whether decoding bytes as UTF-8 lost nothing. */
export function isExactText(text: string, bytes: Uint8Array): boolean {
  if (!text.includes("\ufffd")) return true;
  const encoded = utf8(text);
  return encoded.length === bytes.length && encoded.every((byte, i) => byte === bytes[i]);
}

export const isBytes = (value: unknown): value is ArrayBuffer | ArrayBufferView =>
  value instanceof ArrayBuffer || ArrayBuffer.isView(value);

/** Views a buffer, or another view of one, as bytes. */
export function bytesOf(source: unknown): Uint8Array {
  if (ArrayBuffer.isView(source)) return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  if (source instanceof ArrayBuffer) return new Uint8Array(source);
  throw new TypeError("expected an ArrayBuffer, a typed array or a DataView");
}

/** Copies chunks into a buffer of their own. */
export function concat(chunks: readonly Uint8Array[]): Uint8Array<ArrayBuffer> {
  const whole = new Uint8Array(chunks.reduce((size, chunk) => size + chunk.length, 0));
  let offset = 0;
  for (const chunk of chunks) {
    whole.set(chunk, offset);
    offset += chunk.length;
  }
  return whole;
}

/** Tells an object's class without loading the part that defines it. */
export const kindOf = (value: unknown): string => Object.prototype.toString.call(value).slice(8, -1);

/** Gives classes the names that libraries know them by, whatever the bundler calls them. */
export function nameClasses(classes: Record<string, { prototype: object }>): void {
  for (const [name, class_] of Object.entries(classes)) {
    Object.defineProperty(class_, "name", { value: name });
    Object.defineProperty(class_.prototype, Symbol.toStringTag, { value: name, configurable: true });
  }
}
