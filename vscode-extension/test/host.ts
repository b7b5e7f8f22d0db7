// code-server with the packaged extension, in a scratch home and a cleared environment.

import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect } from '@playwright/test';

const USER_SETTINGS = {
  'chat.disableAIFeatures': true,
  'editor.accessibilitySupport': 'off',
  'editor.cursorBlinking': 'solid',
  'editor.minimap.enabled': false,
  'editor.quickSuggestions': { other: 'off' },
  'files.autoSave': 'off',
  'git.enabled': false,
  'keyboard.dispatch': 'keyCode',
  'terminal.integrated.hideOnStartup': 'always',
  'typescript.disableAutomaticTypeAcquisition': true,
  'json.schemaDownload.enable': false,
  'remote.autoForwardPorts': false,
  'security.workspace.trust.enabled': false,
  'window.autoDetectColorScheme': true,
  'workbench.startupEditor': 'none',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.welcomePage.walkthroughs.openOnInstall': false,
};

export function required(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set. Run these tests with tests/run.`);
  return value;
}

export class Host {
  private readonly scratch = realpathSync(mkdtempSync(join(tmpdir(), 'tandem-code-')));
  readonly project = join(this.scratch, 'shop');
  readonly environment = {
    PATH: process.env.PATH ?? '',
    HOME: join(this.scratch, 'home'),
    LANG: 'C.UTF-8',
    EXTENSIONS_GALLERY: '{}',
  };
  private server: ReturnType<typeof spawn> | undefined;

  /** Returns the address of the project's window. */
  async start(modelUrl: string): Promise<string> {
    this.setUserSettings({});
    const program = required('TANDEM_TEST_CODE_SERVER');
    const env = {
      ...this.environment,
      ANTHROPIC_BASE_URL: modelUrl,
      OPENAI_BASE_URL: modelUrl,
      GOOGLE_GEMINI_BASE_URL: modelUrl,
      OLLAMA_HOST: modelUrl,
    };
    const folders = [
      '--user-data-dir',
      this.path('../data'),
      '--extensions-dir',
      this.path('../extensions'),
    ];
    const vsix = this.path('../tandem.vsix');
    const binary = process.env.TANDEM_TEST_BINARY;
    const server = binary ? ['--server', binary] : ['--debug'];
    execFileSync('node', ['scripts/package.mjs', ...server, '--out', vsix]);
    execFileSync(program, [...folders, '--install-extension', vsix], { env });

    const options =
      '--auth none --bind-addr 127.0.0.1:0 --disable-telemetry --disable-update-check';
    this.server = spawn(program, [...folders, ...options.split(' ')], { env, detached: true });
    let log = '';
    for (const stream of [this.server.stdout, this.server.stderr])
      stream?.on('data', (chunk) => (log += String(chunk)));
    const listening = /listening on (http:\S+)/;
    await expect.poll(() => log).toMatch(listening);
    return `${listening.exec(log)?.[1] ?? ''}?folder=${this.project}`;
  }

  async stop(): Promise<void> {
    if (this.server?.pid && this.server.exitCode === null) {
      process.kill(-this.server.pid, 'SIGTERM');
      await once(this.server, 'exit');
    }
    rmSync(this.scratch, { recursive: true, force: true, maxRetries: 10 });
  }

  setUserSettings(settings: object): void {
    this.write('../data/User/settings.json', JSON.stringify({ ...USER_SETTINGS, ...settings }));
  }

  /** Has the next window start the server with shell text in front of its command. */
  wrapServer(prefix: string, settings?: object): void {
    const folder = readdirSync(this.path('../extensions')).find((name) =>
      name.startsWith('tandem'),
    );
    const server = this.path(`../extensions/${folder ?? ''}/bin/tandem`);
    writeFileSync(this.path('../wrapper'), `#!/bin/sh\n${prefix} '${server}' "$@"\n`, {
      mode: 0o755,
    });
    this.setUserSettings({ 'tandem.serverPath': this.path('../wrapper'), ...settings });
  }

  /** The id of the `tandem lsp` that the extension started. */
  agentProcess(): number {
    const table = execFileSync('ps', ['-Aww', '-o', 'pid=,args='], { encoding: 'utf8' }).split(
      '\n',
    );
    const row = table.find((row) => row.includes(this.scratch) && row.endsWith('/bin/tandem lsp'));
    if (!row) throw new Error('The bundled server is not running.');
    return parseInt(row);
  }

  path(name: string): string {
    return join(this.project, name);
  }

  write(name: string, text: string): void {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), text);
  }

  read(name: string): string {
    return readFileSync(this.path(name), 'utf8');
  }
}
