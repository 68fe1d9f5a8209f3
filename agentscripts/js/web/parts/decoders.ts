// The encodings other than UTF-8. The East Asian encodings are left out for their size.

import "@kayahr/text-encoding/encodings/utf-16be";
import "@kayahr/text-encoding/encodings/utf-16le";
import "@kayahr/text-encoding/encodings/windows-1252";

export { TextDecoder } from "@kayahr/text-encoding/no-encodings";
