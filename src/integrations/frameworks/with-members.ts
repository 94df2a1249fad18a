/** A view of an object with some members replaced. It keeps the class, and other methods still reach private fields. */
export function withMembers<Target extends object>(target: Target, members: Partial<Target>): Target {
  return new Proxy(target, {
    get(_target, key) {
      const value = Reflect.get(Object.hasOwn(members, key) ? members : target, key);
      return typeof value === 'function' && key !== 'constructor' ? value.bind(target) : value;
    },
  });
}
