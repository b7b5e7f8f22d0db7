// Files in memory, for the two sides of a proposal. Saving one changes nothing else.

import * as vscode from 'vscode';

export class ScratchFiles implements vscode.FileSystemProvider {
  private readonly files = new Map<string, { bytes: Uint8Array; stat: vscode.FileStat }>();
  readonly onDidChangeFile = new vscode.EventEmitter<vscode.FileChangeEvent[]>().event;

  put(uri: vscode.Uri, bytes: Uint8Array, permissions?: vscode.FilePermission): void {
    const stat = {
      type: vscode.FileType.File,
      ctime: 0,
      mtime: Date.now(),
      size: bytes.length,
      permissions,
    };
    this.files.set(uri.toString(), { bytes, stat });
  }

  stat(uri: vscode.Uri): vscode.FileStat {
    return this.find(uri).stat;
  }

  readFile(uri: vscode.Uri): Uint8Array {
    return this.find(uri).bytes;
  }

  writeFile(uri: vscode.Uri, bytes: Uint8Array): void {
    this.put(uri, bytes);
  }

  delete(uri: vscode.Uri): void {
    this.files.delete(uri.toString());
  }

  watch(): vscode.Disposable {
    return vscode.Disposable.from();
  }

  readDirectory(): [] {
    return [];
  }

  createDirectory(uri: vscode.Uri): never {
    throw vscode.FileSystemError.NoPermissions(uri);
  }

  rename(uri: vscode.Uri): never {
    throw vscode.FileSystemError.NoPermissions(uri);
  }

  private find(uri: vscode.Uri) {
    const file = this.files.get(uri.toString());
    if (!file) throw vscode.FileSystemError.FileNotFound(uri);
    return file;
  }
}
