--TEST--
The stub declares exactly the classes, members, types and defaults that the extension has
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$describe = <<<'PHP'
    $attributes = fn($of) => PHP_VERSION_ID < 80_200 ? [] : array_map(fn($attribute) => $attribute->getName(), $of->getAttributes());
    $lines = [];
    foreach (preg_grep('/^SLock(\\\\\w+)*$/', [...get_declared_classes(), ...get_declared_interfaces()]) as $name) {
        $class = new ReflectionClass($name);
        $lines[] = "class {$name} extends " . get_parent_class($name) . ($class->isFinal() ? ' final' : '') . ($class->implementsInterface('SLock\Locker') ? ' Locker' : '');
        foreach ([...$class->getMethods(), ...$class->getProperties()] as $member) {
            if ($member->class !== $name) {
                continue;
            }
            $title = "{$name}::{$member->name} " . implode(' ', Reflection::getModifierNames($member->getModifiers()));
            if ($member instanceof ReflectionProperty) {
                $lines[] = "{$title} {$member->getType()} = " . json_encode([$member->hasDefaultValue(), $member->getDefaultValue()]);
                continue;
            }
            $tentative = $member->hasTentativeReturnType() || str_contains((string) $member->getDocComment(), '@tentative-return-type');
            $lines[] = "{$title} returns " . ($member->getReturnType() ?? $member->getTentativeReturnType()) . ($tentative ? ' tentatively' : '');
            foreach ($member->getParameters() as $parameter) {
                $default = $parameter->isOptional() ? [$parameter->getDefaultValue()] : [];
                $details = json_encode([$default, $parameter->isPassedByReference(), $parameter->isVariadic(), $attributes($parameter)]);
                $lines[] = "{$title} #{$parameter->getPosition()} {$parameter->getType()} \${$parameter->name} {$details}";
            }
        }
    }
    echo implode("\n", $lines);
    PHP;
$stub = var_export(dirname(__DIR__, 2) . '/bridge/stubs/slock.stub.php', true);
$declared = explode("\n", Process::run([Php::binary(), '-n', '-r', "require {$stub}; {$describe}"]));
$actual = explode("\n", Process::run([...Php::command(), '-r', $describe]));
contains('SLock::lock public returns string|int tentatively', implode("\n", $declared));
same([[], []], [array_diff($declared, $actual), array_diff($actual, $declared)], 'only in the stub, only in the extension');
done();
--EXPECT--
ok
