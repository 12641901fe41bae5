import { KitError } from './errors.js'

export type Version = [major: number, minor: number, patch: number]

/** The first three numbers. Spaces around them, a `v` before and any suffix are ignored. */
export function parseVersion(version: string): Version | null {
  const numbers = /^v?(\d+)\.(\d+)\.(\d+)/.exec(version.trim())
  return numbers && (numbers.slice(1).map(Number) as Version)
}

/** What is no version comes before every version. */
export function compareVersions(one: string, other: string): -1 | 0 | 1 {
  const none: Version = [-1, 0, 0]
  const [left, right] = [parseVersion(one) ?? none, parseVersion(other) ?? none]
  return Math.sign(left[0] - right[0] || left[1] - right[1] || left[2] - right[2]) as -1 | 0 | 1
}

/** Throws on a minimum that is no version, as `findTool` does, rather than let everything pass. */
export function satisfiesMinimum(version: string, minimum?: string): boolean {
  if (minimum && !parseVersion(minimum)) {
    const message = `the minimum version ${JSON.stringify(minimum)} is not three numbers`
    throw new KitError('INVALID_PARAMS', message, 'write it like 1.2.0')
  }
  return !minimum || compareVersions(version, minimum) >= 0
}
