--TEST--
Without the extension, the package declares the same interface and exceptions
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

// The exceptions' own __toString() is left out, and so are tentative return types, which PHP code cannot declare.
$describe = <<<'PHP'
    foreach (array_slice($argv, 1) as $name) {
        $class = new ReflectionClass($name);
        echo json_encode([$name, $class->getModifiers(), $class->isInterface(), get_parent_class($name), $class->getConstants()]), "\n";
        foreach ($class->getProperties(ReflectionProperty::IS_PUBLIC) as $property) {
            echo json_encode([$name, $property->name, (string) $property->getType(), $property->getDefaultValue()]), "\n";
        }
        foreach ($class->isInterface() ? $class->getMethods() : [] as $method) {
            $parameter = fn($one) => [$one->name, (string) $one->getType(), $one->isOptional() ? [$one->getDefaultValue()] : []];
            echo json_encode([$method->name, array_map($parameter, $method->getParameters()), (string) $method->getReturnType()]), "\n";
        }
    }
    PHP;
$package = dirname(__DIR__, 2) . '/bridge';
$names = array_map(fn(string $file) => 'SLock\\' . basename($file, '.php'), glob("{$package}/polyfill/*.php"));
$public = array_filter((new \ReflectionExtension('slock'))->getClassNames(), fn(string $name) => interface_exists($name) || is_subclass_of($name, \Throwable::class));
sort($public);
same($public, $names, 'the interfaces and exceptions');

$run = fn(array $php) => explode("\n", Process::run([...$php, '-r', "require '{$package}/autoload.php'; {$describe}", ...$names]));
[$polyfill, $extension] = [$run([Php::binary(), '-n']), $run(Php::command())];
contains('["synchronized",', implode("\n", $polyfill));
same([[], []], [array_diff($polyfill, $extension), array_diff($extension, $polyfill)], 'only in the package, only in the extension');
done();
--EXPECT--
ok
