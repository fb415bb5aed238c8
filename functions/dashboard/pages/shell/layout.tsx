import { type ReactElement, type ReactNode, useEffect, useRef, useState } from "react";
import { Link, useLocation } from "wouter";
import { isLive } from "../api/polling.ts";
import { useProject } from "../api/queries.ts";
import logo from "../logo.svg";
import { ProjectPauseNotice } from "../pauses/pause-controls.tsx";
import { Icon, type IconName } from "../ui/icon.tsx";
import { OpenDialogs } from "../ui/open-dialogs.tsx";
import { Notice } from "../ui/states.tsx";
import { useStore } from "../ui/store.ts";
import { Toast } from "../ui/toast.tsx";
import { CrashBoundary } from "./crash-boundary.tsx";
import { FindTrigger } from "./find-trigger.tsx";
import { Settings } from "./settings.tsx";

const SECTIONS: [path: string, name: string, icon: IconName][] = [
  ["/", "Overview", "overview"],
  ["/triggers", "Triggers", "clock"],
  ["/executions", "Executions", "send"],
  ["/policies", "Tag policies", "sliders"],
  ["/pauses", "Pauses", "pause"],
  ["/schedule", "Schedule a request", "plus"],
  ["/keys", "API keys", "key"],
  ["/credentials", "Credentials", "lock"],
  ["/signing-secrets", "Signing secrets", "shield"],
  ["/alerts", "Alerts", "bell"],
  ["/audit", "Audit log", "list"],
];

/** Where Back or Forward last led. There, the browser brings back the place on the page. */
let returnedTo: string | undefined;
addEventListener("popstate", () => (returnedTo = location.href), { capture: true });

export function Layout({ children }: { children: ReactNode }): ReactElement {
  const [path] = useLocation();
  const [isMenuOpen, setMenuOpen] = useState(false);
  const live = useStore(isLive);
  const projectName = useProject().data?.project.name;
  const main = useRef<HTMLElement>(null);
  const shownPath = useRef(path);
  const closeMenu = (): void => setMenuOpen(false);

  // As after a real page load, reading and tabbing start again from the top of the new page.
  useEffect(() => {
    if (shownPath.current === path) return;
    shownPath.current = path;
    setMenuOpen(false);
    main.current?.focus({ preventScroll: true });
    if (returnedTo !== location.href) scrollTo(0, 0);
    returnedTo = undefined;
  }, [path]);

  return (
    <div className="layout">
      <button type="button" className="skip-link" onClick={() => main.current?.focus()}>
        Skip to content
      </button>
      <header className="sidebar">
        <div className="brand">
          <img src={logo} alt="" width={28} height={28} />
          <div>
            <strong>Duecall</strong>
            <span className="subline" title={projectName}>
              {projectName ?? "…"}
            </span>
          </div>
          <button type="button" aria-expanded={isMenuOpen} onClick={() => setMenuOpen(!isMenuOpen)}>
            <Icon name="menu" /> Menu
          </button>
        </div>
        <div className={isMenuOpen ? "menu open" : "menu"}>
          <FindTrigger onFound={closeMenu} />
          <nav aria-label="Sections">
            {SECTIONS.map(([href, name, icon]) => (
              <Link
                key={href}
                href={href}
                aria-current={`/${path.split("/")[1]}` === href ? "page" : undefined}
                onClick={closeMenu}
              >
                <Icon name={icon} /> {name}
              </Link>
            ))}
          </nav>
          <Settings />
        </div>
      </header>
      <main ref={main} tabIndex={-1}>
        {!live && <Notice tone="warning">Updates are paused, so this page may be out of date.</Notice>}
        <ProjectPauseNotice />
        <CrashBoundary key={path}>{children}</CrashBoundary>
      </main>
      <OpenDialogs />
      <Toast />
    </div>
  );
}
