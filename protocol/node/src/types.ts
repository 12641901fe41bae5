/** A wire type as callers have it: what is absent is left out rather than `null`. */
export type Plain<T> = unknown extends T
  ? T
  : T extends object
    ? { [Key in keyof T]: Plain<undefined extends T[Key] ? Exclude<T[Key], null> : T[Key]> }
    : T

/** A type as an argument, which may be read-only at any depth. */
export type Given<T> = unknown extends T ? T : { readonly [Key in keyof T]: Given<T[Key]> }

/** Leaves out an object's own `null`s. */
export function plain<T extends object>(value: T): Plain<T> {
  return Object.fromEntries(Object.entries(value).filter(([, item]) => item !== null)) as Plain<T>
}
