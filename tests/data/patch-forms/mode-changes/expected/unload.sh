#!/bin/sh
echo unload
