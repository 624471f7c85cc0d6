name: flagd-java
description: flagd from Java
runtime: java
