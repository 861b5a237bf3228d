// The real npm oidc-provider, for the browser tests. Its arguments are the client's redirect URI and
// secret. It prints its issuer, and signs in whoever gives the name of one of its people.
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import process from "node:process";
import { URL } from "node:url";
import Provider from "oidc-provider";

const [redirectUri = "", secret = ""] = process.argv.slice(2);

/** @type {Record<string, string[]>} */
const groupsOf = { ann: ["staff", "payments-team"], bob: ["staff", "sales"] };

// The stock pages load fonts from another site.
const signInPage = `<!doctype html><html lang="en"><title>Example Corp</title><link rel="icon" href="data:,">
<form><label>Employee <input name="employee"></label><button>Continue</button></form></html>`;

const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
// To a browser this is another site than Belfry's 127.0.0.1, as a real provider is.
const issuer = `http://localhost:${port}`;

const provider = new Provider(issuer, {
  clients: [{ client_id: "belfry", client_secret: secret, redirect_uris: [redirectUri] }],
  claims: { profile: ["preferred_username"], email: ["email"], groups: ["groups"] },
  cookies: { keys: [randomUUID()] },
  jwks: { keys: [generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" })] },
  features: { devInteractions: { enabled: false } },
  pkce: { methods: ["S256"], required: () => true },
  findAccount: (_, id) => ({
    accountId: id,
    claims: () => ({ sub: id, preferred_username: id, email: `${id}@example.com`, groups: groupsOf[id] }),
  }),
});

/**
 * @param {import("node:http").IncomingMessage} request
 * @param {import("node:http").ServerResponse} response
 */
async function interact(request, response) {
  const accountId = new URL(request.url ?? "", issuer).searchParams.get("employee");
  if (!accountId) {
    response.setHeader("Content-Type", "text/html").end(signInPage);
    return;
  }
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId, clientId: "belfry" });
  grant.addOIDCScope(String(params.scope));
  await provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
}

const serveProtocol = provider.callback();
server.on("request", (request, response) => (request.url?.startsWith("/interaction/") ? interact : serveProtocol)(request, response));
process.stdout.write(`issuer: ${issuer}\n`);
