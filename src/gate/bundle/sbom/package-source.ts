/** The qualifiers by which a purl says that a package is not the registry's package of that name and version. */
export type Qualifiers = { vcs_url: string } | { download_url: string };

/** Without its credentials and its query, which may hold a token. The user `git` is part of an SSH address. */
export function publicAddress(address: string): string {
  return address.replace(/[?#].*/s, '').replace(/(?<=:\/\/)(?!git@)[^/]*@/, '');
}

/** From `ADDRESS#COMMIT`, as npm and uv write it, to SPDX's `git+ADDRESS@COMMIT`, which purl takes. */
export function gitSource(address: string): Qualifiers {
  const [, commit] = address.split('#');
  const subfolder = /[?&]subdirectory=([^&#]+)/.exec(address)?.[1]?.replace(/%2F/gi, '/');
  const repository = publicAddress(address).replace(/^(?!git[+:])/, 'git+');
  return { vcs_url: `${repository}${commit ? `@${commit}` : ''}${subfolder ? `#${subfolder}` : ''}` };
}

export const isWebAddress = (place: string): boolean => /^https?:/i.test(place);

/** An archive on the web, or a file or folder on the disk. */
export function fileSource(place: string): Qualifiers {
  return { download_url: isWebAddress(place) ? publicAddress(place) : `file:${place.replace(/^file:/, '')}` };
}
