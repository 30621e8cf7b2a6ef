// The issuer of the tests: oidc-provider, with a page to sign in on, and accounts that each test registers.
// It takes its settings as JSON in SETTINGS, prints its address, and ends when its input is closed.
import { generateKeyPairSync, randomUUID, sign } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:https";
import { json, text } from "node:stream/consumers";

import Provider from "oidc-provider";

const settings = JSON.parse(process.env.SETTINGS);
const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
const accounts = new Map();
const hour = 3600;

const server = createServer({ cert: settings.certificate, key: settings.key }).listen(0, "127.0.0.1");
server.keepAliveTimeout = 0;
await once(server, "listening");
// For a browser, localhost is another site than the console's 127.0.0.1.
const issuer = `https://localhost:${server.address().port}`;

const provider = new Provider(issuer, {
  clients: settings.clients.map((client) => ({
    client_id: client.id,
    client_secret: client.secret,
    token_endpoint_auth_method: client.secret ? "client_secret_basic" : "none",
    grant_types: ["authorization_code", "refresh_token"],
    redirect_uris: ["https://127.0.0.1/callback"],
    require_auth_time: true,
  })),
  jwks: { keys: [privateKey.export({ format: "jwk" })] },
  cookies: { keys: [randomUUID()] },
  claims: { openid: ["sub"], email: ["email", "email_verified"], profile: ["name"], groups: ["groups"] },
  conformIdTokenClaims: false,
  pkce: { required: () => true },
  features: { devInteractions: { enabled: false } },
  clockTolerance: 0,
  ttl: {
    IdToken: (context) => accountOf(context).tokenSeconds ?? hour,
    AccessToken: hour,
    RefreshToken: hour,
    Interaction: hour,
    Session: hour,
    Grant: hour,
  },
  issueRefreshToken: (context) => accountOf(context).refreshes,
  // A refresh token works once, and a second use revokes its successors. That is the hardest case for two replicas.
  rotateRefreshToken: true,
  findAccount,
  loadExistingGrant: grantEverything,
  renderError: (context, error) => {
    context.body = JSON.stringify(error);
  },
});

// Each console of the tests has a port of its own.
provider.Client.prototype.redirectUriAllowed = (uri) => /^https:\/\/127\.0\.0\.1:\d+\/callback$/.test(uri);

function findAccount(_context, id) {
  const { claims, disabled } = accounts.get(id);
  return disabled ? undefined : { accountId: id, claims: () => ({ sub: id, ...claims }) };
}

function accountOf({ oidc }) {
  return accounts.get(oidc.account.accountId);
}

// grantEverything spares people the page of consent, as a company's issuer does for its own applications.
async function grantEverything({ oidc }) {
  const grant = new provider.Grant({ clientId: oidc.client.clientId, accountId: oidc.session.accountId });
  grant.addOIDCScope(oidc.params.scope);
  await grant.save();
  return grant;
}

const signInPage = `<!doctype html>
<meta name="viewport" content="width=device-width">
<title>The issuer</title>
<form method="post"><input name="login" aria-label="Name"><button id="issuer-sign-in">Sign in</button></form>`;

async function signIn(context) {
  if (context.method === "GET") {
    context.body = signInPage;
    return;
  }
  const accountId = new URLSearchParams(await text(context.req)).get("login");
  const ts = Math.floor(Date.now() / 1000) - accounts.get(accountId).signInAgeSeconds;
  const result = { login: { accountId, ts }, consent: {} };
  context.status = 303;
  context.redirect(await provider.interactionResult(context.req, context.res, result));
}

// tamper signs an ID token again, with the claims that a test has asked for in the place of the true ones.
function tamper(token) {
  const [header, payload] = token.split(".");
  const claims = JSON.parse(Buffer.from(payload, "base64url"));
  const { tampered } = accounts.get(claims.sub);
  if (!tampered) return token;
  const signed = `${header}.${Buffer.from(JSON.stringify({ ...claims, ...tampered })).toString("base64url")}`;
  return `${signed}.${sign("sha256", Buffer.from(signed), privateKey).toString("base64url")}`;
}

provider.use(async (context, next) => {
  if (context.path === "/accounts") {
    const account = await json(context.req);
    accounts.set(account.id, account);
    context.status = 204;
    return;
  }
  if (context.path.startsWith("/interaction/")) {
    await signIn(context);
    return;
  }
  await next();
  if (!context.body?.id_token) return;
  const isOmitted = context.oidc.params.grant_type === "refresh_token" && accountOf(context).refreshOmitsIDToken;
  context.body.id_token = isOmitted ? undefined : tamper(context.body.id_token);
});
provider.on("grant.error", (_context, error) => console.error("refused a grant:", error.error_detail));
provider.on("server_error", (_context, error) => console.error(error));

server.on("request", provider.callback());
process.stdin.on("end", () => process.exit()).resume();
console.log(issuer);
