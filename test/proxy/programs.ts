import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createDaemon, scratchFolder } from "../cluster/servers/daemon.js";
import { CLIENT_ID } from "./identity-provider.js";

const answers = (port: number) => () => fetch(`http://127.0.0.1:${port}/ping`, { redirect: "manual" });

/** `http` is the inside of nginx's http block. Gives the function that stops it. */
export async function startNginx(port: number, http: string) {
  const folder = scratchFolder("nginx");
  const scratch = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((name) => `${name}_temp_path ${name};`);
  const main = "daemon off; master_process off; pid nginx.pid; events {}";
  writeFileSync(join(folder, "nginx.conf"), `${main} http { access_log off; ${scratch.join(" ")}\n${http} }`);
  const command = ["nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"];
  const daemon = createDaemon(`nginx-${port}`, { command, isReady: answers(port) });
  await daemon.start();
  return () => daemon.stop().then(() => rmSync(folder, { recursive: true }));
}

export async function startOauth2Proxy(port: number, issuer: string, flags: string[]) {
  const command = [
    "oauth2-proxy",
    `--http-address=127.0.0.1:${port}`,
    "--provider=oidc",
    `--oidc-issuer-url=${issuer}`,
    `--client-id=${CLIENT_ID}`,
    "--client-secret=unchecked",
    `--cookie-secret=${"c".repeat(32)}`,
    "--cookie-secure=false",
    "--email-domain=*",
    "--skip-provider-button",
    ...flags,
  ];
  const daemon = createDaemon(`oauth2-proxy-${port}`, { command, isReady: answers(port) });
  await daemon.start();
  return () => daemon.stop();
}
