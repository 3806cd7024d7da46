import { CircleUser, Keyboard, Moon, Sun } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { useAccess } from "../state/access.js";
import { BASE, screenHref } from "../state/address.js";
import { needsToken } from "../state/identity.js";
import { useKeys } from "../state/keys.js";
import { theme, toggleTheme } from "../state/theme.js";
import { TrafficSelector } from "./choice.js";
import { Dialog } from "./dialog.js";
import { IdentityDialog } from "./identity.js";
import { LateNotice } from "./states.js";
import { Toast } from "./toast.js";

const SECTIONS = {
  Signals: "/",
  Sessions: "/sessions",
  Releases: "/releases",
  Discover: "/discover",
  Calibrate: "/calibrate",
  Status: "/status",
};
export type SectionName = keyof typeof SECTIONS;

const SHORTCUTS: Record<string, [keys: string, does: string][]> = {
  Lists: [
    ["J K", "Next or previous row"],
    ["Enter", "Open the row"],
    ["/", "Search"],
  ],
  "A signal": [
    ["E", "Open the evidence"],
    ["R", "Resolve or reopen"],
    ["P", "Promote"],
    ["A", "Assign"],
    ["M", "Mute"],
  ],
  "A session": [["J K", "Next or previous matching step"]],
  Calibrate: [
    ["Y N", "Match or no match"],
    ["S", "Skip"],
    ["U", "Undo the last answer"],
  ],
  "The editor": [
    ["Ctrl Space", "Complete a key or a field"],
    ["Ctrl Enter", "Preview"],
  ],
};

function ShortcutsDialog({ onClose }: { onClose(): void }): VNode {
  return (
    <Dialog title="Keyboard shortcuts" onClose={onClose}>
      {Object.entries(SHORTCUTS).map(([where, shortcuts]) => (
        <section key={where} class="shortcuts">
          <h3>{where}</h3>
          {shortcuts.map(([keys, does]) => (
            <p key={keys}>
              <span>{does}</span>
              {keys.split(" ").map((key) => (
                <kbd key={key}>{key}</kbd>
              ))}
            </p>
          ))}
        </section>
      ))}
    </Dialog>
  );
}

export function Shell({ section, children }: { section: SectionName | null; children: ComponentChildren }): VNode {
  const [open, setOpen] = useState<"shortcuts" | "identity">();
  const close = (): void => setOpen(undefined);
  const isReader = useAccess()?.mayWrite === false && !needsToken.value;
  const dark = theme.value === "dark";
  useKeys({ "?": () => setOpen("shortcuts") });
  const tools = [
    { name: "Keyboard shortcuts", icon: Keyboard, onClick: () => setOpen("shortcuts") },
    { name: dark ? "Light theme" : "Dark theme", icon: dark ? Sun : Moon, onClick: toggleTheme },
    { name: "Name and token", icon: CircleUser, onClick: () => setOpen("identity") },
  ];
  return (
    <>
      <header class="top-bar">
        <a class="skip-link button" href="#main">
          Skip to the content
        </a>
        <img src={`${BASE}/favicon.svg`} alt="" width="22" height="22" />
        <nav class="tabs" aria-label="Sections">
          {Object.entries(SECTIONS).map(([name, href]) => (
            <a key={name} href={screenHref(href)} aria-current={name === section ? "page" : undefined}>
              {name}
            </a>
          ))}
        </nav>
        {!needsToken.value && <TrafficSelector />}
        {isReader && <span class="badge tone-plain">Read only</span>}
        {tools.map(({ name, icon: Icon, onClick }, place) => (
          <button key={place} type="button" class="icon-button" aria-label={name} title={name} onClick={onClick}>
            <Icon />
          </button>
        ))}
      </header>
      <main id="main" tabIndex={-1}>
        <LateNotice>The figures below may be out of date.</LateNotice>
        {children}
      </main>
      {open === "shortcuts" && <ShortcutsDialog onClose={close} />}
      {open === "identity" && <IdentityDialog onClose={close} />}
      <Toast />
    </>
  );
}
