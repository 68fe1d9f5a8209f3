import { Result } from "./bridge";
import { Failure, fileList, fileRead } from "./wire";

/** Returns the exact text of a file in the workspace. It fails with not_text for other bytes, which `fileRead` gives in base64. */
export function readFile(path: string): Result<string> {
  const content = fileRead({ path });
  if (!content.error && content.unwrap().base64 != "") {
    const failure: Failure = { code: "not_text", message: path + " is not text" };
    return new Result<string>(failure, "");
  }
  return content.map<string>((reply) => reply.text);
}

/** Returns the paths of all the files below a folder, or of those that match a glob, in order. */
export function listFiles(folder: string = ".", glob: string | null = null): Result<string[]> {
  const paths: string[] = [];
  let after: string | null = null;
  do {
    const listed = fileList({ path: folder, glob, after });
    if (listed.error) return new Result<string[]>(listed.error, []);
    const page = listed.unwrap();
    for (let i = 0; i < page.files.length; i++) paths.push(page.files[i].path);
    after = page.next;
  } while (after != "");
  return new Result<string[]>(null, paths);
}
