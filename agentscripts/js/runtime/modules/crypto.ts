// The part of node:crypto that the web's crypto can serve.

interface WebCrypto {
  randomUUID(): string;
  getRandomValues<Values>(values: Values): Values;
  subtle: object;
}

type Hashes = Map<string, (bytes: Uint8Array) => Uint8Array>;

export const webcrypto = __rssrun.load<{ crypto: WebCrypto }>("crypto").crypto;
export const { randomUUID, getRandomValues, subtle } = webcrypto;

/** With no Buffer, a digest is given only as text. */
export function createHash(algorithm: string) {
  const hash = __rssrun.load<{ hashes: Hashes }>("hashes").hashes.get(algorithm.replace(/^sha-?/i, "SHA-"));
  if (!hash) throw new RangeError(`createHash has sha1, sha256, sha384 and sha512, and not ${algorithm}`);
  const chunks: Uint8Array[] = [];
  return {
    update(data: string | ArrayBufferView, encoding = "utf8") {
      if (!/^utf-?8$/i.test(encoding)) throw new RangeError(`a hash's update does not support the encoding ${encoding}`);
      if (typeof data === "string") chunks.push(new Uint8Array(__rssrun.encode(data)));
      else if (ArrayBuffer.isView(data)) chunks.push(new Uint8Array(data.buffer, data.byteOffset, data.byteLength).slice());
      else throw new TypeError("a hash's update takes a string or a typed array");
      return this;
    },
    digest(encoding?: string): string {
      const whole = new Uint8Array(chunks.reduce((size, chunk) => size + chunk.length, 0));
      let offset = 0;
      for (const chunk of chunks) {
        whole.set(chunk, offset);
        offset += chunk.length;
      }
      return asText(hash(whole), encoding);
    },
  };
}

function asText(bytes: Uint8Array, encoding?: string): string {
  if (encoding === "hex") return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  if (encoding !== "base64") throw new RangeError(`a hash's digest needs the encoding "hex" or "base64"`);
  return __rssrun.load<{ btoa(text: string): string }>("encoding").btoa(String.fromCharCode(...bytes));
}

export default { webcrypto, randomUUID, getRandomValues, subtle, createHash };
