/** The names that have a number, which is their place here. */
const numbered = (
  ",IndexSize,,HierarchyRequest,WrongDocument,InvalidCharacter,,NoModificationAllowed,NotFound,NotSupported," +
  "InUseAttribute,InvalidState,Syntax,InvalidModification,Namespace,InvalidAccess,,TypeMismatch,Security,Network," +
  "Abort,URLMismatch,QuotaExceeded,Timeout,InvalidNodeType,DataClone"
).split(",");

export class DOMException extends Error {
  constructor(message = "", options: string | { name?: string } = "Error") {
    const isName = typeof options !== "object";
    super(message, isName ? undefined : (options as ErrorOptions));
    const name = isName ? options : (options.name ?? "Error");
    Object.defineProperty(this, "name", { value: `${name}`, writable: true, configurable: true });
  }

  get code(): number {
    return Math.max(numbered.findIndex((name) => name && `${name}Error` === this.name), 0);
  }
}
