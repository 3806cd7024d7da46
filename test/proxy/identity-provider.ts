/** An OpenID Connect provider on loopback. It signs in whoever `person` is, and asks nothing. */
import { generateKeyPairSync, sign } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

export const CLIENT_ID = "signals";

export async function startIdentityProvider() {
  const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const encode = (part: object) => Buffer.from(JSON.stringify(part)).toString("base64url");
  const provider = { url: "", person: { email: "", groups: [] as string[] } };

  function idToken() {
    const claims = {
      iss: provider.url,
      aud: CLIENT_ID,
      sub: "urn:person:7",
      exp: Math.floor(Date.now() / 1000) + 3600,
    };
    const signed = `${encode({ alg: "RS256" })}.${encode({ ...claims, email_verified: true, ...provider.person })}`;
    return `${signed}.${sign("sha256", Buffer.from(signed), privateKey).toString("base64url")}`;
  }

  const server = createServer((request, response) => {
    const { url } = provider;
    const { pathname, searchParams } = new URL(request.url ?? "", url);
    if (pathname === "/authorize") {
      const back = new URLSearchParams({ code: "code", state: searchParams.get("state") ?? "" });
      response.writeHead(302, { location: `${searchParams.get("redirect_uri")}?${back}` }).end();
      return;
    }
    const replies = {
      "/.well-known/openid-configuration": {
        issuer: url,
        authorization_endpoint: `${url}/authorize`,
        token_endpoint: `${url}/token`,
        jwks_uri: `${url}/keys`,
      },
      "/keys": { keys: [publicKey.export({ format: "jwk" })] },
      "/token": { access_token: "access", token_type: "Bearer", expires_in: 3600, id_token: idToken() },
    };
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(replies[pathname] ?? {}));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  provider.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return Object.assign(provider, { close: () => server.close() });
}
