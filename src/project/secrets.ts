// Which files hold secrets, judged by name alone so that none is opened to find out.
// Code that handles secrets (`secrets.ts`) and templates (`.env.example`) hold none.
import { nameOf } from "./kinds.ts";

const DATA = "json|ya?ml|toml|ini|cfg|conf|properties|txt|csv|xml|enc";

const SECRET_NAMES = [
	String.raw`\.env(rc|[._-].*)?`,
	String.raw`.*\.env`,
	String.raw`\.dev\.vars(\..*)?`,
	String.raw`.*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|gpg|ovpn|secrets?|kubeconfig|tfvars(\.json)?|tfstate(\.backup)?)`,
	String.raw`id_(rsa|dsa|ecdsa|ed25519)[\w-]*`,
	String.raw`\.(npmrc|pypirc|netrc|pgpass|htpasswd|git-credentials|dockercfg|s3cfg|vault-token)`,
	String.raw`\.?(secrets?|credentials?|kubeconfig)`,
	String.raw`(.*[._-])?(secrets?|credentials?|passwords?|service[_-]?account|adminsdk|(api|private)[_-]?keys?)([._-].*)?\.(${DATA})`,
	String.raw`(auth|token)\.(json|txt)`,
];

const SECRET_NAME = new RegExp(`^(${SECRET_NAMES.join("|")})$`, "i");
const IN_SECRET_FOLDER = new RegExp(
	String.raw`/\.(ssh|aws|gnupg|kube|secrets)/|/\.docker/config\.json$|/(secrets|credentials)/([^/]+/)*([^/.]+|[^/]+\.(${DATA}))$`,
	"i",
);
const TEMPLATE = /[._-](example|sample|template|dist)(\.\w+)?$/i;

/** `file` is relative, with forward slashes. */
export function isSecret(file: string): boolean {
	// As `serviceAccountKey.json` is `service_Account_Key.json`.
	const spellings = [nameOf(file), nameOf(file).replace(/(?<=[a-z\d])(?=[A-Z])/g, "_")];
	return (
		(spellings.some((name) => SECRET_NAME.test(name)) || IN_SECRET_FOLDER.test(`/${file}`)) && !TEMPLATE.test(file)
	);
}
