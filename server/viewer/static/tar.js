// Packs a folder that the person has picked. The archive refers to the files, so none is read until it is sent.

const blockSize = 512;
const utf8 = new TextEncoder();

/** @param {File[]} files */
export function tarOfFolder(files) {
  const entries = files.flatMap((file) => {
    const path = file.webkitRelativePath.replace(/^[^/]*\//, "");
    // A header has room for 100 bytes of a name, so each file has a pax record for it.
    return [...entry("x", new Blob([paxRecord("path", path)]), 0), ...entry("0", file, file.lastModified)];
  });
  return new Blob([...entries, new Uint8Array(2 * blockSize)]);
}

/** @type {(type: string, content: Blob, modified: number) => BlobPart[]} */
function entry(type, content, modified) {
  const header = new Uint8Array(blockSize);
  /** @type {(offset: number, text: string) => void} */
  const put = (offset, text) => header.set(utf8.encode(text), offset);
  /** @type {(offset: number, digits: number, value: number) => void} */
  const putOctal = (offset, digits, value) => put(offset, value.toString(8).padStart(digits, "0"));
  if (content.size >= 8 ** 11) throw new Error("A file of 8 GiB or more cannot be uploaded.");
  put(0, "file");
  putOctal(100, 7, 0o644);
  putOctal(124, 11, content.size);
  putOctal(136, 11, Math.max(Math.floor(modified / 1000), 0));
  put(148, " ".repeat(8)); // the checksum counts itself as spaces
  put(156, type);
  put(257, "ustar\u{0}00");
  putOctal(148, 7, header.reduce((sum, byte) => sum + byte));
  return [header, content, new Uint8Array(-content.size & (blockSize - 1))];
}

/** @type {(key: string, value: string) => string} it starts with its own length */
function paxRecord(key, value) {
  const rest = ` ${key}=${value}\n`;
  const size = utf8.encode(rest).length;
  return size + String(size + String(size).length).length + rest;
}
