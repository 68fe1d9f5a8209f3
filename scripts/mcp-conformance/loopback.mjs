// The suite's servers name no address, and so would listen on every interface.
import { Server } from "node:net";

const listen = Server.prototype.listen;
Server.prototype.listen = function (port, ...rest) {
  if (port !== 0) return listen.call(this, port, ...rest);
  // listen(0, host) would bind only after a lookup, and the suite reads the port at once.
  if (rest[0]) this.once("listening", rest[0]);
  this._listen2("127.0.0.1", 0, 4);
  return this;
};
