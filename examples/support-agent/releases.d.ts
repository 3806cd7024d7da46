export interface Release {
  name: string;
  prompt: string;
  promptVersion: string;
}

export function releaseNamed(name?: string): Release;
