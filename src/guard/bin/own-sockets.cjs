// Loaded into each Node process in the Linux sandbox. Unix sockets are closed there, since the system cannot tell a
// command's own from those of Docker or a database. But tools such as tsx talk to their children through one. So here a
// socket's path stands for an address on the sandbox's private loopback, where only the command itself can be listening.
const net = require("node:net");

function addressOf(file) {
	const hash = require("node:crypto").createHash("sha256").update(require("node:path").resolve(file)).digest();
	return { host: `127.${hash[0]}.${hash[1]}.${hash[2] || 1}`, port: 20_000 + (hash.readUInt16BE(3) % 10_000) };
}

/** The path among the arguments of `listen` or `connect`, if there is one. A string of digits is a port. */
function pathIn(first) {
	if (typeof first === "string") return Number(first) >= 0 ? undefined : first;
	return typeof first?.path === "string" && first.path ? first.path : undefined;
}

const { listen } = net.Server.prototype;
net.Server.prototype.listen = function (...args) {
	const file = args[0]?.port === undefined ? pathIn(args[0]) : undefined;
	if (!file) return listen.apply(this, args);

	this.address = () => file;
	return listen.call(this, addressOf(file), ...args.filter((arg) => typeof arg === "function"));
};

const { connect } = net.Socket.prototype;
net.Socket.prototype.connect = function (...args) {
	// `net.connect` passes its arguments on as one array.
	const [first, ...rest] = Array.isArray(args[0]) ? args[0] : args;
	const file = pathIn(first);
	if (!file) return connect.apply(this, args);

	return connect.call(this, addressOf(file), ...rest.filter((arg) => typeof arg === "function"));
};
