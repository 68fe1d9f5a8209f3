package sandbox

import (
	"os"
	"testing"

	"github.com/rssrun/rssrun/fsconfine/sandbox/sandboxtest"
	"github.com/rssrun/rssrun/internal/testing/need"
)

// Each runtime has its own order of calls on a socket. Go and Python are in the other tests,
// and here Python serves itself through shared memory.
func TestRuntimesServeThemselvesInTheSecondTier(t *testing.T) {
	for program, c := range map[string]struct{ file, source string }{
		"/usr/bin/node": {"serve.js", `
const server = require("http").createServer((_, reply) => reply.end("pong")).listen(0, async () => {
	require("os").networkInterfaces();
	console.log(await (await fetch("http://localhost:" + server.address().port)).text());
	process.exit();
});`},
		"/usr/bin/python3": {"share.py", `
import multiprocessing as mp
from multiprocessing.shared_memory import SharedMemory
def answer(name, lock, count):
	with lock:
		memory = SharedMemory(name)
		memory.buf[1] = ord("o") * count.value
if __name__ == "__main__":
	memory, spawn = SharedMemory(create=True, size=4), mp.get_context("spawn")
	memory.buf[:4] = b"ping"
	shared = memory.name, spawn.Lock(), spawn.Value("i", 1)
	child = spawn.Process(target=answer, args=shared)
	child.start()
	child.join()
	print(bytes(memory.buf).decode())
	memory.unlink()`},
		"/usr/bin/java": {"Serve.java", `
import java.net.*;
import java.nio.channels.*;
class Serve {
	public static void main(String[] arguments) throws Exception {
		var server = new ServerSocket(0);
		var address = new InetSocketAddress("localhost", server.getLocalPort());
		SocketChannel.open(address).close();
		server.accept().close();
		new Socket(address.getAddress(), address.getPort()).getOutputStream().write("pong".getBytes());
		System.out.println(new String(server.accept().getInputStream().readNBytes(4)));
	}
}`},
	} {
		t.Run(c.file, func(t *testing.T) {
			if testing.Short() {
				t.Skip("slow")
			}
			if _, err := os.Stat(program); err != nil {
				need.Missing(t, "there is no", program)
			}
			sandboxtest.Machine{NoNamespaces: true}.Run(t, func(t *testing.T) {
				w := newWorld(t)
				w.tier = TierLandlock
				w.needTier()
				w.must(os.WriteFile(w.path("ws/"+c.file), []byte(c.source), 0o644))
				w.start(Config{})
				if output, _ := w.run(program + " " + c.file); output != "pong" {
					t.Error(output)
				}
			})
		})
	}
}
