#!/bin/sh
echo preheat
echo fire
echo cool
